"""`factbus mcp`."""

import argparse
import asyncio
import sys
from collections.abc import AsyncIterator
from typing import Any, cast

from cli.common import Commands, command
from factbus import _wire as wire
from factbus.models import ContextRequest
from factbus.schemas import Definition, Definitions

# Long enough for a gateway to restart, and short of the time after which hosts give up on a tool.
PATIENCE = 5


def register(commands: Commands) -> None:
    command(commands, "mcp", run)


def run(_: argparse.Namespace) -> None:
    """serve the tools to an MCP host on standard input and output"""
    asyncio.run(_serve())


async def _serve() -> None:
    from mcp.server.stdio import stdio_server

    from gateway import mcp_server

    server = mcp_server.create(_listing, _run)
    async with stdio_server(stdin=cast(Any, _lines())) as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


# Each request connects anew: the host may start before `factbus up`, and outlive it.
async def _listing() -> list[Definition]:
    from factbus._transport import Transport

    transport = Transport(None, None, PATIENCE)
    try:
        reply = await transport.request("GET", "/v1/tools", retry=True)
    finally:
        await transport.close()
    return wire.decode(reply.body, Definitions).tools


async def _run(tool: str, fields: dict[str, Any]) -> object:
    from factbus import AsyncClient

    async with AsyncClient(patience=PATIENCE) as client:
        if tool != "context":
            return await client.call(tool, fields)
        request = wire.convert(fields, ContextRequest)
        return await client.context(
            request.query,
            session=request.session,
            budget=request.budget,
            at=request.at,
            include=request.include,
        )


async def _lines() -> AsyncIterator[str]:
    """Cleaned as the gateway cleans a body: the SDK would refuse a whole call for half an emoji."""
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        yield wire.clean(line).decode(errors="replace")
