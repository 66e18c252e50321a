"""The context, the tools, and batches of writes."""

from functools import partial
from typing import Any

from litestar import Response, post
from litestar.handlers import HTTPRouteHandler
from msgspec import Raw, Struct

from factbus import _wire as wire
from factbus.errors import FactbusError, Invalid
from factbus.models import (
    MAX_BATCH,
    Context,
    ContextRequest,
    Problem,
)
from factbus.tools import TOOLS, Batch, BatchCall, BatchResult, BatchResults
from gateway import bodies, tools
from gateway.http import FOR_AGENTS, Call, respond, with_list
from gateway.write_masking import mask_write, with_warning
from runtime.pacing import politely


@post("/v1/context", **FOR_AGENTS)
async def context(request: Call, data: ContextRequest) -> Response[Context]:
    """A block for the prompt, with what is known that bears on the query."""
    return respond(await tools.context(request.service, request.caller, data))


def tool_route(name: str) -> HTTPRouteHandler:
    async def call(request: Call, data: Any) -> Any:
        return respond(*await tools.call(request.service, request.caller, name, data))

    arguments, reply = TOOLS[name]
    call.__name__, call.__doc__ = name, arguments.__doc__
    call.__annotations__ |= {"data": arguments, "return": Response[reply]}  # type: ignore[valid-type]
    return post(f"/v1/tools/{name}", parse=partial(tools.parse, name), **FOR_AGENTS)(call)


class RawBatch(Struct, forbid_unknown_fields=True):
    calls: Raw


@post("/v1/batch", **with_list(Batch), **FOR_AGENTS)
async def batch(request: Call) -> Response[BatchResults]:
    """Several writes in one request. Each succeeds or fails by itself."""
    body = wire.decode_clean(await bodies.cleaned(await request.body()), RawBatch)
    if not (calls := bodies.split(body.calls, MAX_BATCH, "$.calls", Invalid)):
        raise Invalid("`calls` is empty")
    results, commands, warnings = [BatchResult() for _ in calls], {}, {}
    writes = request.service.writes
    async for position, raw in politely(enumerate(calls)):
        call = bodies.decode(raw, BatchCall, f"$.calls[{position}]")
        try:
            arguments = tools.parse(call.tool, call.arguments)
            tools.prepare(request.caller, arguments)
            warnings[position] = await mask_write(arguments)
            commands[position] = writes.command(request.caller, call.tool, arguments)
        except FactbusError as error:
            results[position].error = Problem(error.code, str(error))
    replies = await writes.many(request.caller.space, list(commands.values()))
    async for position, reply in politely(zip(commands, replies, strict=True)):
        results[position] = (
            BatchResult(error=Problem(*reply.error))
            if reply.error
            else BatchResult(with_warning(reply.body, warnings[position]))
        )
    return respond(BatchResults(results), max((reply.seq for reply in replies), default=0))


ROUTES = [context, *map(tool_route, TOOLS), batch]
