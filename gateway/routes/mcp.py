"""MCP over streamable HTTP. It keeps no session, so any gateway can serve any request."""

import asyncio
from functools import cache, partial
from importlib import import_module
from typing import Any

import msgspec
from litestar import Response, get, post

from factbus import _wire as wire
from factbus import schemas
from factbus.errors import TooLarge
from factbus.models import ContextRequest
from gateway import tools
from gateway.auth import AGENTS
from gateway.bodies import MAX_ITEM
from gateway.http import FOR_AGENTS, Call, allow, as_ours
from memory.audiences import audience_of


@get("/v1/tools", **FOR_AGENTS)
async def list_tools(request: Call) -> schemas.Definitions:
    """The tools as a model should see them, when it calls with this token and names no place."""
    return schemas.Definitions(await _listing(request))


@post("/mcp", guards=allow(AGENTS), include_in_schema=False)
async def mcp(request: Call) -> Response[bytes]:
    body = wire.clean(await request.body())
    _check_nesting(wire.decode(body, dict[str, Any]))
    await asyncio.shield(_import_sdk())
    start, *parts = await _exchange(request, body)
    headers = {name.decode(): value.decode() for name, value in start["headers"]}
    return Response(
        b"".join(part.get("body", b"") for part in parts),
        status_code=start["status"],
        media_type=headers.pop("content-type", None),
        headers=headers,
    )


def _check_nesting(message: dict[str, Any]) -> None:
    """Far past our limit, the SDK's parser gives up without naming the cause. Nearer, the tool refuses."""
    level: list[Any] = [message]
    for _ in range(2 * wire.MAX_DEPTH):
        nested = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for children in nested for child in children if isinstance(child, list | dict)]
    if level:
        raise TooLarge(f"the JSON is nested more than {wire.MAX_DEPTH} deep")


@cache
def _import_sdk() -> asyncio.Task[object]:
    """On first use, and in a thread: it takes seconds, during which other requests must be served."""
    return asyncio.create_task(asyncio.to_thread(import_module, "gateway.mcp_server"))


async def _exchange(request: Call, body: bytes) -> list[Any]:
    """The ASGI events with which the SDK answers this body. The server is made for this caller alone."""
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from gateway import mcp_server

    server = mcp_server.create(partial(_listing, request), partial(_run, request))
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=MAX_ITEM
    )
    received: asyncio.Queue[Any] = asyncio.Queue()
    sent: asyncio.Queue[Any] = asyncio.Queue()
    received.put_nowait({"type": "http.request", "body": body})
    async with manager.run():
        await manager.handle_request(dict(request.scope), received.get, sent.put)
    return [sent.get_nowait() for _ in range(sent.qsize())]


async def _listing(request: Call) -> list[schemas.Definition]:
    return schemas.definitions(audience_of(request.caller.place))


async def _run(request: Call, tool: str, fields: dict[str, Any]) -> object:
    service, caller = request.service, request.caller
    try:
        if tool == "context":
            return await tools.context(service, caller, wire.convert(fields, ContextRequest))
        reply, _ = await tools.call(service, caller, tool, tools.parse(tool, fields))
    except Exception as error:
        # The SDK would log the error's text, which can quote a message.
        raise as_ours(error) from None
    return msgspec.Raw(reply)


ROUTES = [list_tools, mcp]
