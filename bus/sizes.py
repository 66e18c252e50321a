"""Lua that the scripts share, to keep what Redis holds within bounds in bytes."""

from bus import keys

# The bytes that Redis uses and its `maxmemory`, which is 0 if there is none or the host will not say.
MEMORY = """
local function memory()
  local info = redis.pcall('INFO', 'memory')
  local function figure(name)
    return type(info) == 'string' and tonumber(string.match(info, '\\n' .. name .. ':(%d+)')) or 0
  end
  return figure('used_memory') - figure('mem_not_counted_for_evict'), figure('maxmemory')
end
"""

# Of a stream's entry, as a command returns it.
SIZE = """
local function size(entry)
  local bytes = 0
  for _, field in ipairs(entry[2]) do bytes = bytes + #field end
  return bytes
end
"""

# Redis trims only by count or id. So a mark is set each time that half of `bytes` has been added,
# and what came before the last mark goes. Such a stream never gets more than a tenth of `maxmemory`.
TRIM = f"""{MEMORY}
local function trim(stream, newest, added, length, bytes)
  local _, maxmemory = memory()
  if maxmemory > 0 then bytes = math.min(bytes, maxmemory / 10) end
  if redis.call('HINCRBY', '{keys.BYTES}', stream, added) > bytes / 2 then
    redis.call('XTRIM', stream, 'MINID', '~', redis.call('HGET', '{keys.BYTES}', stream .. ':mark') or '0')
    redis.call('HSET', '{keys.BYTES}', stream, 0, stream .. ':mark', newest)
  end
  redis.call('XTRIM', stream, 'MAXLEN', '~', length)
end
"""
