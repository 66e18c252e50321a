"""Writes that are made at the same time share a request."""

from functools import partial

import msgspec

from factbus.models import MAX_BATCH, Problem
from factbus.together import Together
from factbus.transport import Reply, Transport, error_of

Write = tuple[str, bytes]
"""A tool, and its arguments as JSON. They must hold a `request_id`, since they may be sent again."""


class _Result(msgspec.Struct):
    reply: msgspec.Raw = msgspec.Raw()
    error: Problem | None = None


_decode = msgspec.json.Decoder(dict[str, list[_Result]]).decode


def writer(transport: Transport) -> Together[Write, Reply]:
    # Counting each started kilobyte keeps a request within the limits of both count and size.
    return Together(
        partial(_send, transport), trips=2, room=MAX_BATCH, size=lambda write: len(write[1]) // 1024 + 1
    )


async def _send(transport: Transport, writes: list[Write]) -> list[Reply | Exception]:
    if len(writes) == 1:
        return [await transport.request("POST", f"/v1/tools/{writes[0][0]}", writes[0][1], retry=True)]
    calls = [{"tool": tool, "arguments": msgspec.Raw(arguments)} for tool, arguments in writes]
    body, seq = await transport.request(
        "POST", "/v1/batch", msgspec.json.encode({"calls": calls}), retry=True
    )
    return [
        error_of(one.error) if one.error else Reply(bytes(one.reply), seq) for one in _decode(body)["results"]
    ]
