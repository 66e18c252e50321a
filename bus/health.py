"""Whether Redis can do its part, for `/readyz` and `factbus doctor`."""

from collections.abc import Mapping

from redis.asyncio import Redis

from bus import admission, keys
from bus.connection import run
from runtime.refusals import Refused

# The type of each key that a message or a write cannot get past, and of the others.
NEEDED = dict.fromkeys([keys.INBOUND, keys.CANDIDATES, keys.CLAIMS, keys.COMMANDS], "stream")
NEEDED |= dict.fromkeys([keys.BACKLOG, keys.PENDING, keys.BYTES], "hash")
ALL = NEEDED | dict.fromkeys([keys.ACCESS, keys.DEAD, keys.FACTS], "stream")
ALL |= {keys.PUBLISHED: "hash", keys.JOBS: "zset"}

_FAULT = """
for i, key in ipairs(KEYS) do
  local found = redis.call('TYPE', key).ok
  if found ~= 'none' and found ~= ARGV[i] then
    return 'the Redis key ' .. key .. ' holds a ' .. found .. ', not a ' .. ARGV[i] .. ': rename or delete it'
  end
  if ARGV[i] == 'stream' and not redis.acl_check_cmd('XADD', key, '*', 'data', '') then
    return 'this Redis user may not add to ' .. key .. ': give it the rights that the manual lists'
  end
end
"""


async def check(redis: Redis, types: Mapping[str, str]) -> None:
    """Raises with the cause."""
    if fault := await run(redis, _FAULT, list(types), list(types.values())):
        raise Refused(fault.decode())
    await admission.check(redis)
