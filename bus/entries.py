"""The entries of the work streams, and how a worker finishes one and passes it on.

A space has at most `WINDOW` messages between `inbound` and Postgres. The rest wait in its own
overflow stream, so that a flood in one space leaves the shared streams short for the others.
"""

from collections.abc import AsyncIterator, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from redis.asyncio import Redis

from bus import keys
from bus.connection import RawEntry, call, channel, run
from bus.sizes import TRIM

WINDOW = 2000
MAX_DEAD = 10_000
MAX_DEAD_BYTES = 16 * 2**20
MAX_DEAD_DATA = 200_000  # of one dead letter
SCAN = 100  # entries at once, each of which can be hundreds of KB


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

# Only the caller that deletes an entry forwards it, so two workers that both hold it forward it once.
# An error undoes nothing, so whatever can be refused comes before the entry is deleted.
_FINISH = f"""{_REFILL}
for _, hash in ipairs({{'{keys.PENDING}', '{keys.BACKLOG}', '{keys.BYTES}'}}) do redis.call('HLEN', hash) end
redis.call('XDEL', KEYS[1], '0-1')
local settled, freed, grown = {{}}, {{}}, {{}}
for i = 3, #ARGV, 6 do
  local id, space, receipt, size, stream, data = unpack(ARGV, i, i + 5)
  local forwarded = stream ~= '' and redis.call('XADD', stream, '*', 'space', space, 'receipt', receipt, 'data', data)
  if redis.call('XDEL', KEYS[1], id) == 0 then
    if forwarded then redis.call('XDEL', stream, forwarded) end
  elseif receipt ~= '' then
    grown[space] = (grown[space] or 0) + #data - size
    if not forwarded then
      freed[space] = (freed[space] or 0) + 1
      if redis.call('HINCRBY', '{keys.PENDING}', space .. ':' .. receipt, -1) <= 0 then
        redis.call('HDEL', '{keys.PENDING}', space .. ':' .. receipt)
        settled[#settled + 1] = receipt
      end
    end
  elseif not forwarded then
    grown[KEYS[1]] = (grown[KEYS[1]] or 0) - size
  end
  redis.call('XACK', KEYS[1], ARGV[1], id)
end
for queue, bytes in pairs(grown) do
  if redis.call('HINCRBY', '{keys.BYTES}', queue, bytes) <= 0 then redis.call('HDEL', '{keys.BYTES}', queue) end
end
for space, count in pairs(freed) do
  if redis.call('HINCRBY', '{keys.BACKLOG}', space, -count) <= 0 then
    redis.call('HDEL', '{keys.BACKLOG}', space)
  end
  refill(space)
end
if #settled > 0 then redis.call('PUBLISH', ARGV[2], table.concat(settled, ' ')) end
"""

_BURY = f"""{TRIM}
local id = redis.call('XADD', KEYS[1], '*', unpack(ARGV))
trim(KEYS[1], id, #table.concat(ARGV), {MAX_DEAD}, {MAX_DEAD_BYTES})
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


async def finish(redis: Redis, stream: str, done: Iterable[tuple[Entry, Forward | None]]) -> None:
    """Acknowledge and delete each entry and pass on what it became, all in one step."""
    arguments: list[object] = [keys.GROUPS.get(stream, ""), channel(redis, keys.SETTLED)]
    for entry, forward in done:
        onward = (forward.stream, msgspec.json.encode(forward.event)) if forward else ("", "")
        arguments += (entry.id, entry.space, entry.receipt, len(entry.data), *onward)
    await run(redis, _FINISH, [stream], arguments)


async def bury(redis: Redis, stream: str, entry: Entry, reason: str) -> None:
    fields = ("space", entry.space, "receipt", entry.receipt, "stream", stream, "reason", reason)
    await run(redis, _BURY, [keys.DEAD], [*fields, "data", entry.data[:MAX_DEAD_DATA]])


async def recount(redis: Redis) -> None:
    await run(redis, _RECOUNT, [keys.INBOUND, keys.CANDIDATES, keys.CLAIMS], [])


async def scan(redis: Redis, stream: str) -> AsyncIterator[list[RawEntry]]:
    """The entries that are on a stream now, in pages."""
    last = await call(redis, "XREVRANGE", stream, "+", "-", "COUNT", 1)
    after = b"0"
    while last and (page := await call(redis, "XRANGE", stream, b"(" + after, last[0][0], "COUNT", SCAN)):
        yield page
        after = page[-1][0]
