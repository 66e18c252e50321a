"""Writes that are made at the same time share a request. A lone one goes at once."""

import asyncio
from collections import deque
from typing import NamedTuple

import msgspec

from factbus.models import Problem
from factbus.transport import Reply, Transport, error_of

IN_FLIGHT = 2
MAX_CALLS = 250
MAX_BYTES = 2**20


class _Write(NamedTuple):
    tool: str
    arguments: bytes
    result: asyncio.Future[Reply]


class _Result(msgspec.Struct):
    reply: msgspec.Raw = msgspec.Raw()
    error: Problem | None = None


_decode = msgspec.json.Decoder(dict[str, list[_Result]]).decode


class Batcher:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._waiting: deque[_Write] = deque()
        self._senders: set[asyncio.Task[None]] = set()

    async def write(self, tool: str, arguments: bytes) -> Reply:
        """The arguments must hold a `request_id`, since they may be sent again."""
        write = _Write(tool, arguments, asyncio.get_running_loop().create_future())
        self._waiting.append(write)
        self._senders = {sender for sender in self._senders if not sender.done()}
        if len(self._senders) < IN_FLIGHT:
            self._senders.add(asyncio.create_task(self._drain()))
        return await write.result

    async def _drain(self) -> None:
        while self._waiting:
            writes = [self._waiting.popleft()]
            size = len(writes[0].arguments)
            while self._waiting and len(writes) < MAX_CALLS:
                if (size := size + len(self._waiting[0].arguments)) > MAX_BYTES:
                    break
                writes.append(self._waiting.popleft())
            results: list[Reply | Exception]
            try:
                results = await self._send(writes)
            except Exception as error:
                results = [error] * len(writes)
            for write, result in zip(writes, results, strict=True):
                if write.result.cancelled():
                    continue
                if isinstance(result, Exception):
                    write.result.set_exception(result)
                else:
                    write.result.set_result(result)

    async def _send(self, writes: list[_Write]) -> list[Reply | Exception]:
        if len(writes) == 1:
            path = f"/v1/tools/{writes[0].tool}"
            return [await self._transport.request("POST", path, writes[0].arguments, retry=True)]
        calls = [{"tool": write.tool, "arguments": msgspec.Raw(write.arguments)} for write in writes]
        body, seq = await self._transport.request(
            "POST", "/v1/batch", msgspec.json.encode({"calls": calls}), retry=True
        )
        return [
            error_of(one.error) if one.error else Reply(bytes(one.reply), seq)
            for one in _decode(body)["results"]
        ]
