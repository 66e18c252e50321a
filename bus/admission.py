"""Putting new work on the streams, within bounds. Each step is one script."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec
from redis.asyncio import Redis

from bus import keys
from bus.connection import call, run
from bus.entries import WINDOW
from factbus.errors import Busy

MAX_COMMANDS = 20_000
MAX_ACCESS = 10_000


class Accepted(NamedTuple):
    receipt: str
    message: bytes
    before: str = ""  # for a replay, the turn that the filter found the first time


_ACCEPT = f"""
local space, agent, bound = ARGV[1], ARGV[2], tonumber(ARGV[3])
local count = (#ARGV - 3) / 3
local backlog = tonumber(redis.call('HGET', '{keys.BACKLOG}', space) or 0)
if backlog > 0 and backlog + count > bound then return 0 end
redis.call('HINCRBY', '{keys.BACKLOG}', space, count)
local queued = redis.call('XLEN', KEYS[2]) > 0
for i = 4, #ARGV, 3 do
  backlog = backlog + 1
  local stream = (queued or backlog > {WINDOW}) and KEYS[2] or KEYS[1]
  redis.call('XADD', stream, '*', 'space', space, 'receipt', ARGV[i], 'agent', agent,
    'data', ARGV[i + 1], 'before', ARGV[i + 2])
  redis.call('HINCRBY', '{keys.PENDING}', space .. ':' .. ARGV[i], 1)
end
return 1
"""

_COMMAND = f"""
if redis.call('XLEN', KEYS[1]) > {MAX_COMMANDS} then return false end
local id
for i = 2, #ARGV do id = redis.call('XADD', KEYS[1], '*', 'space', ARGV[1], 'data', ARGV[i]) end
return id
"""

_ACCESS = f"""
if redis.call('XLEN', KEYS[1]) < {MAX_ACCESS} then
  redis.call('XADD', KEYS[1], '*', 'space', ARGV[1], 'data', ARGV[2])
end
"""


async def accept(redis: Redis, space: str, agent: str, messages: Iterable[Accepted], bound: int) -> None:
    """Queue the messages: all of them, or none when the space's backlog would pass `bound`."""
    arguments = [space, agent, bound, *(part for message in messages for part in message)]
    if not await run(redis, _ACCEPT, [keys.INBOUND, keys.overflow(space)], arguments):
        raise Busy(f"this space has a backlog near its bound of {bound} messages")


async def pending(redis: Redis, asked: Sequence[tuple[str, Collection[str]]]) -> list[set[str]]:
    """For each space and some of its receipts, those that are still on their way."""
    fields = [f"{space}:{receipt}" for space, receipts in asked for receipt in receipts]
    counts = iter(await call(redis, "HMGET", keys.PENDING, *fields) if fields else ())
    return [{receipt for receipt in receipts if next(counts)} for _, receipts in asked]


async def command(redis: Redis, space: str, commands: Sequence[bytes]) -> bytes:
    """Returns the id of the last one's entry."""
    last: bytes | None = await run(redis, _COMMAND, [keys.COMMANDS], [space, *commands])
    if last is None:
        raise Busy(f"more than {MAX_COMMANDS} writes are waiting for a resolver")
    return last


async def access(redis: Redis, space: str, event: msgspec.Struct) -> None:
    """Reads are only hints, so they are dropped while no tiers worker keeps up."""
    await run(redis, _ACCESS, [keys.ACCESS], [space, msgspec.json.encode(event)])
