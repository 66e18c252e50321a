"""The facts stream: each space's changes, in order, once each."""

from collections.abc import Sequence

import msgspec
from redis.asyncio import Redis

from bus import keys
from bus.connection import RawEntry, call, run
from bus.sizes import TRIM
from memory.audiences import SPACE
from memory.changes import Change, Route

LENGTH = 10_000
MAX_BYTES = 32 * 2**20

_decode_route = msgspec.json.Decoder(Route).decode

# A change goes on only straight after the one before it, whoever sends it and however often.
_PUBLISH = f"""{TRIM}
-- Deletes the copies of changes that have since lost their words.
local function drop(space, seqs)
  local wanted, lowest, before = {{}}, math.huge, '+'
  for _, seq in ipairs(seqs) do wanted[seq], lowest = true, math.min(lowest, seq) end
  repeat
    local page = redis.call('XREVRANGE', KEYS[1], before, '-', 'COUNT', 100)
    for _, entry in ipairs(page) do
      before = '(' .. entry[1]
      if entry[2][2] == space then
        local seq = tonumber(string.match(entry[2][8], '%d+'))
        if wanted[seq] then redis.call('XDEL', KEYS[1], entry[1]) end
        if seq <= lowest then return end
      end
    end
  until #page == 0
end
local space, newest, added = ARGV[1], nil, 0
local last = tonumber(redis.call('HGET', KEYS[2], space) or 0)
if last == tonumber(ARGV[2]) then last = tonumber(ARGV[3]) end
for i = 4, #ARGV, 6 do
  if tonumber(ARGV[i]) == last then
    local seq, scope, data, route, blanked = unpack(ARGV, i + 1, i + 5)
    if blanked ~= '[]' then drop(space, cjson.decode(blanked)) end
    newest = redis.call('XADD', KEYS[1], '*', 'space', space, 'scope', scope, 'data', data, 'route', route)
    last, added = tonumber(seq), added + #data + #route
  end
end
redis.call('HSET', KEYS[2], space, last)
if newest then trim(KEYS[1], newest, added, {LENGTH}, {MAX_BYTES}) end
return last
"""


async def publish(redis: Redis, space: str, changes: Sequence[Change], move: tuple[int, int] = (0, 0)) -> int:
    """Returns the space's last `seq` on the stream. `move` first shifts that mark, from and to."""
    arguments: list[object] = [space, *move]
    for change in changes:
        route = change.route
        scope = "space" if SPACE in route.recipients else "reader"
        arguments += (route.previous, route.seq, scope, bytes(change.update), msgspec.json.encode(route))
        arguments.append(msgspec.json.encode(route.blanked))
    return int(await run(redis, _PUBLISH, [keys.FACTS, keys.PUBLISHED], arguments))


def read(raw: RawEntry) -> Change:
    return Change(_decode_route(raw[1][b"route"]), msgspec.Raw(raw[1][b"data"]))


async def published(redis: Redis) -> dict[str, int]:
    """Each space's last `seq` on the stream."""
    return {space.decode(): int(seq) for space, seq in (await call(redis, "HGETALL", keys.PUBLISHED)).items()}
