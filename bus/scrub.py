"""Getting deleted entries out of Redis's memory and off its disk, after an erasure."""

import asyncio

from redis import exceptions
from redis.asyncio import Redis

from bus import keys
from bus.connection import call, run
from runtime.logs import log

POLL_SECONDS = 0.02

# Redis only marks an entry as deleted while others of its block live, and writes the whole block to its
# files. So the stream is copied, with its groups and what they hold, and the copy takes its place.
_COMPACT = """
local stream, copy = KEYS[1], KEYS[2]
local function fields(flat)
  local named = {}
  for i = 1, #flat, 2 do named[flat[i]] = flat[i + 1] end
  return named
end
if redis.call('XLEN', stream) == 0 then return end
local info = fields(redis.call('XINFO', 'STREAM', stream))
if info['max-deleted-entry-id'] == '0-0' then return end
redis.call('DEL', copy)
local after = '-'
repeat
  local page = redis.call('XRANGE', stream, after, '+', 'COUNT', 100)
  for _, entry in ipairs(page) do
    redis.call('XADD', copy, entry[1], unpack(entry[2]))
    after = '(' .. entry[1]
  end
until #page < 100
redis.call('XSETID', copy, info['last-generated-id'])
for _, group in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
  group = fields(group)
  redis.call('XGROUP', 'CREATE', copy, group.name, group['last-delivered-id'])
  for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', stream, group.name)) do
    redis.call('XGROUP', 'CREATECONSUMER', copy, group.name, fields(consumer).name)
  end
  for _, held in ipairs(redis.call('XPENDING', stream, group.name, '-', '+', group.pending)) do
    redis.call('XCLAIM', copy, group.name, held[2], 0, held[1], 'RETRYCOUNT', held[4], 'FORCE', 'JUSTID')
  end
end
redis.call('RENAME', copy, stream)
"""


async def scrub(redis: Redis, spaces: list[str]) -> list[None]:
    """Once for any number of erasures in these spaces. What the host does not allow is logged, and left."""
    work = (keys.INBOUND, keys.CANDIDATES, keys.CLAIMS, keys.COMMANDS, *map(keys.overflow, set(spaces)))
    try:
        for stream in (*work, keys.DEAD, keys.FACTS):
            await run(redis, _COMPACT, [stream, keys.COPY], [])
        await _rewrite_file(redis)
    except exceptions.ResponseError as error:
        log.warning("erased_text_on_disk", reason=str(error).partition(", with args")[0])
    return [None] * len(spaces)


async def _rewrite_file(redis: Redis) -> None:
    # A rewrite that is under way works from before the erasure. Any that starts after it will do.
    if not (await _await_rewrite(redis)).get("aof_enabled"):
        return
    try:
        await call(redis, "BGREWRITEAOF")
    except exceptions.ResponseError as error:
        if "already in progress" not in str(error):
            raise
    if (await _await_rewrite(redis)).get("aof_last_bgrewrite_status") == "err":
        raise exceptions.ResponseError("Redis failed to rewrite its append-only file: its log says why")


async def _await_rewrite(redis: Redis) -> dict[str, object]:
    while True:
        info: dict[str, object] = await redis.info("persistence")
        if not (info.get("aof_rewrite_in_progress") or info.get("aof_rewrite_scheduled")):
            return info
        await asyncio.sleep(POLL_SECONDS)
