"""The context, the tools, and batches of writes."""

from functools import partial
from typing import Any

from litestar import Response, post
from litestar.handlers import HTTPRouteHandler

from factbus.errors import FactbusError
from factbus.models import (
    Context,
    ContextRequest,
    Problem,
)
from factbus.tools import TOOLS, Batch, BatchResult, BatchResults
from gateway import tools
from gateway.http import FOR_AGENTS, Call, respond
from gateway.write_masking import mask_write, with_warning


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


@post("/v1/batch", **FOR_AGENTS)
async def batch(request: Call, data: Batch) -> Response[BatchResults]:
    """Several writes in one request. Each succeeds or fails by itself."""
    results, writes, warnings = [BatchResult() for _ in data.calls], {}, {}
    for position, call in enumerate(data.calls):
        try:
            arguments = tools.parse(call.tool, call.arguments)
            tools.prepare(request.caller, arguments)
            warnings[position] = mask_write(arguments)
            writes[position] = call.tool, arguments
        except FactbusError as error:
            results[position].error = Problem(error.code, str(error))
    replies = await request.service.writes.many(request.caller, list(writes.values()))
    for position, reply in zip(writes, replies, strict=True):
        results[position] = (
            BatchResult(error=Problem(*reply.error))
            if reply.error
            else BatchResult(with_warning(reply.body, warnings[position]))
        )
    return respond(BatchResults(results), max((reply.seq for reply in replies), default=0))


ROUTES = [context, *map(tool_route, TOOLS), batch]
