"""Putting new work on the streams, within bounds. Each step is one script."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from redis import exceptions
from redis.asyncio import Redis

from bus import keys
from bus.connection import call, run
from bus.entries import WINDOW
from bus.sizes import MEMORY
from factbus.errors import Busy

MAX_COMMANDS = 20_000
MAX_ACCESS = 10_000
MAX_WAITING_BYTES = 256 * 2**20  # of one space's messages, and of all commands
MAX_ACCESS_BYTES = 16 * 2**20

# How much of Redis's `maxmemory` new work may fill. The rest is for what the workers make of it.
MESSAGES_SHARE = 0.75
COMMANDS_SHARE = 0.85

_FULL = b"full"


class RedisFull(Busy):
    def __init__(self) -> None:
        super().__init__("Redis is near its maxmemory, and takes more once the workers have made room")


class Accepted(NamedTuple):
    receipt: str
    message: bytes
    before: str = ""  # for a replay, the turn that the filter found the first time


# An empty queue may use all the room there is, so that a flood elsewhere does not shut it out.
# Its count of bytes starts afresh, which mends any that went wrong.
_RESERVE = f"""{MEMORY}
local function reserve(queue, empty, added, bound, share)
  local waiting = empty and 0 or tonumber(redis.call('HGET', '{keys.BYTES}', queue) or 0)
  if not empty and waiting + added > bound then return 0 end
  local used, maxmemory = memory()
  if maxmemory > 0 and used + added > maxmemory * (empty and 1 or share) then return '{_FULL.decode()}' end
  redis.call('HSET', '{keys.BYTES}', queue, waiting + added)
end
local function bytes(first, step)
  local sum = 0
  for i = first, #ARGV, step do sum = sum + #ARGV[i] end
  return sum
end
"""

_ACCEPT = f"""{_RESERVE}
local space, agent, bound = ARGV[1], ARGV[2], tonumber(ARGV[3])
local count = (#ARGV - 3) / 3
local backlog = tonumber(redis.call('HGET', '{keys.BACKLOG}', space) or 0)
if backlog > 0 and backlog + count > bound then return 0 end
local queued = redis.call('XLEN', KEYS[2]) > 0
redis.call('HLEN', '{keys.PENDING}')  -- an error undoes nothing, so a key of the wrong type must fail first
local refusal = reserve(space, backlog == 0, bytes(5, 3), {MAX_WAITING_BYTES}, {MESSAGES_SHARE})
if refusal then return refusal end
for i = 4, #ARGV, 3 do
  backlog = backlog + 1
  local stream = (queued or backlog > {WINDOW}) and KEYS[2] or KEYS[1]
  redis.call('XADD', stream, '*', 'space', space, 'receipt', ARGV[i], 'agent', agent,
    'data', ARGV[i + 1], 'before', ARGV[i + 2])
  redis.call('HINCRBY', '{keys.PENDING}', space .. ':' .. ARGV[i], 1)
end
return redis.call('HINCRBY', '{keys.BACKLOG}', space, count)
"""

_ADD = f"""{_RESERVE}
local space, length = ARGV[1], redis.call('XLEN', KEYS[1])
if length >= tonumber(ARGV[2]) then return 0 end
local refusal = reserve(KEYS[1], length == 0, bytes(5, 1), tonumber(ARGV[3]), tonumber(ARGV[4]))
if refusal then return refusal end
local id
for i = 5, #ARGV do id = redis.call('XADD', KEYS[1], '*', 'space', space, 'data', ARGV[i]) end
return id
"""


async def accept(redis: Redis, space: str, agent: str, messages: Iterable[Accepted], bound: int) -> None:
    """Queue the messages: all of them, or none when the space's backlog would pass `bound`."""
    arguments = [space, agent, bound, *(part for message in messages for part in message)]
    if not await _admit(redis, _ACCEPT, [keys.INBOUND, keys.overflow(space)], arguments):
        raise Busy(
            f"this space has a backlog near its bound of {bound} messages or {MAX_WAITING_BYTES} bytes"
        )


async def pending(redis: Redis, asked: Sequence[tuple[str, Collection[str]]]) -> list[set[str]]:
    """For each space and some of its receipts, those that are still on their way."""
    fields = [f"{space}:{receipt}" for space, receipts in asked for receipt in receipts]
    counts = iter(await call(redis, "HMGET", keys.PENDING, *fields) if fields else ())
    return [{receipt for receipt in receipts if next(counts)} for _, receipts in asked]


async def command(redis: Redis, space: str, commands: Sequence[bytes]) -> bytes:
    """Returns the id of the last one's entry."""
    arguments = [space, MAX_COMMANDS, MAX_WAITING_BYTES, COMMANDS_SHARE, *commands]
    last: bytes = await _admit(redis, _ADD, [keys.COMMANDS], arguments)
    if not last:
        raise Busy(f"{MAX_COMMANDS} writes, or {MAX_WAITING_BYTES} bytes of them, are waiting for a resolver")
    return last


async def access(redis: Redis, space: str, event: msgspec.Struct) -> None:
    """Reads are only hints, so they are dropped while no tiers worker keeps up."""
    arguments = [space, MAX_ACCESS, MAX_ACCESS_BYTES, MESSAGES_SHARE, msgspec.json.encode(event)]
    with suppress(RedisFull):
        await _admit(redis, _ADD, [keys.ACCESS], arguments)


async def check(redis: Redis) -> None:
    """Raises unless Redis would take a write. It refuses any such script while it is full or read-only."""
    await _admit(redis, "return 1", [], [])


async def _admit(redis: Redis, script: str, names: list[str], arguments: Sequence[object]) -> Any:
    for _ in range(2):
        with suppress(exceptions.OutOfMemoryError):
            if (answer := await run(redis, script, names, arguments, even_if_full=False)) != _FULL:
                return answer
        # The facts stream is only a copy, and nothing else would ever free its room.
        if not await call(redis, "XTRIM", keys.FACTS, "MAXLEN", 0):
            break
    raise RedisFull
