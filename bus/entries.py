"""Putting entries on the work streams and taking them off, each step one script.

A space has at most `WINDOW` messages between `inbound` and Postgres. The rest wait in its own
overflow stream, so that a flood in one space leaves the shared streams short for the others.
"""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from redis.asyncio import Redis

from bus import keys
from bus.connection import RawEntry, call, channel, run
from factbus.errors import Busy

WINDOW = 2000
MAX_COMMANDS = 20_000
MAX_ACCESS = 10_000
MAX_DEAD = 10_000


class Entry(NamedTuple):
    """`receipt` is set when a gateway accepted the message, and counted it as pending."""

    id: str
    space: str
    receipt: str
    agent: str
    data: bytes
    before: str = ""

    @classmethod
    def read(cls, raw: RawEntry) -> "Entry":
        get = raw[1].get
        return cls(
            raw[0].decode(),
            get(b"space", b"default").decode(errors="replace"),
            get(b"receipt", b"").decode(errors="replace"),
            get(b"agent", b"").decode(errors="replace"),
            get(b"data", b""),
            get(b"before", b"").decode(errors="replace"),
        )

    @property
    def added_at(self) -> datetime:
        return datetime.fromtimestamp(int(self.id.partition("-")[0]) / 1000, UTC)


class Accepted(NamedTuple):
    receipt: str
    message: bytes
    before: str = ""  # for a replay, the turn that the filter found the first time


class Forward(NamedTuple):
    stream: str
    event: msgspec.Struct


_REFILL = f"""
local function refill(space)
  local overflow = '{keys.overflow("")}' .. space
  local waiting = redis.call('XLEN', overflow)
  local room = {WINDOW} - (tonumber(redis.call('HGET', '{keys.BACKLOG}', space) or 0) - waiting)
  if waiting == 0 or room <= 0 then return end
  for _, entry in ipairs(redis.call('XRANGE', overflow, '-', '+', 'COUNT', room)) do
    redis.call('XADD', '{keys.INBOUND}', '*', unpack(entry[2]))
    redis.call('XDEL', overflow, entry[1])
  end
  if waiting <= room then redis.call('DEL', overflow) end
end
"""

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

# Only the caller that deletes an entry forwards it, so two workers that both hold it forward it once.
_FINISH = f"""{_REFILL}
local settled, freed = {{}}, {{}}
for i = 3, #ARGV, 5 do
  local id, space, receipt, stream = ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3]
  redis.call('XACK', KEYS[1], ARGV[1], id)
  if redis.call('XDEL', KEYS[1], id) == 1 then
    if stream ~= '' then
      redis.call('XADD', stream, '*', 'space', space, 'receipt', receipt, 'data', ARGV[i + 4])
    elseif receipt ~= '' then
      freed[space] = (freed[space] or 0) + 1
      if redis.call('HINCRBY', '{keys.PENDING}', space .. ':' .. receipt, -1) <= 0 then
        redis.call('HDEL', '{keys.PENDING}', space .. ':' .. receipt)
        settled[#settled + 1] = receipt
      end
    end
  end
end
for space, count in pairs(freed) do
  if redis.call('HINCRBY', '{keys.BACKLOG}', space, -count) <= 0 then
    redis.call('HDEL', '{keys.BACKLOG}', space)
  end
  refill(space)
end
if #settled > 0 then redis.call('PUBLISH', ARGV[2], table.concat(settled, ' ')) end
"""

# If someone deletes a stream by hand, the counts of what was on it would hold the window shut.
_RECOUNT = f"""{_REFILL}
for _, stream in ipairs(KEYS) do
  if redis.call('XLEN', stream) > 0 then return end
end
for _, space in ipairs(redis.call('HKEYS', '{keys.BACKLOG}')) do
  local waiting = redis.call('XLEN', '{keys.overflow("")}' .. space)
  if waiting > 0 then
    redis.call('HSET', '{keys.BACKLOG}', space, waiting)
    refill(space)
  else
    redis.call('HDEL', '{keys.BACKLOG}', space)
  end
end
if redis.call('EXISTS', '{keys.BACKLOG}') == 0 then redis.call('DEL', '{keys.PENDING}') end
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


async def finish(redis: Redis, stream: str, done: Iterable[tuple[Entry, Forward | None]]) -> None:
    """Acknowledge and delete each entry and pass on what it became, all in one step."""
    arguments: list[str | bytes] = [keys.GROUPS.get(stream, ""), channel(redis, keys.SETTLED)]
    for entry, forward in done:
        onward = (forward.stream, msgspec.json.encode(forward.event)) if forward else ("", "")
        arguments += (entry.id, entry.space, entry.receipt, *onward)
    await run(redis, _FINISH, [stream], arguments)


async def bury(redis: Redis, stream: str, entry: Entry, reason: str) -> None:
    fields = ("space", entry.space, "receipt", entry.receipt, "stream", stream, "reason", reason)
    await call(redis, "XADD", keys.DEAD, "MAXLEN", "~", MAX_DEAD, "*", *fields, "data", entry.data)


async def recount(redis: Redis) -> None:
    await run(redis, _RECOUNT, [keys.INBOUND, keys.CANDIDATES, keys.CLAIMS], [])


async def scan(redis: Redis, stream: str) -> AsyncIterator[list[RawEntry]]:
    """The entries that are on a stream now, in pages."""
    last = await call(redis, "XREVRANGE", stream, "+", "-", "COUNT", 1)
    after = b"0"
    while last and (page := await call(redis, "XRANGE", stream, b"(" + after, last[0][0], "COUNT", 1000)):
        yield page
        after = page[-1][0]
