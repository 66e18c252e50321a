"""The records of chats in which a secret was asked for. They hold no text."""

from collections.abc import Collection, Mapping, Sequence

from redis.asyncio import Redis

from bus import keys
from bus.connection import run

KEPT_SECONDS = 8 * 86_400  # platforms redeliver a message for up to seven days

_LOAD = """
local found = {}
for i, key in ipairs(KEYS) do found[i] = redis.call('LRANGE', key, 0, -1) end
return found
"""

_ADD = f"""
for i, key in ipairs(KEYS) do
  redis.call('RPUSH', key, ARGV[i + 1])
  redis.call('LTRIM', key, -ARGV[1], -1)
  redis.call('EXPIRE', key, {KEPT_SECONDS})
end
"""


class SecretRequests:
    def __init__(self, redis: Redis, space: str) -> None:
        self._redis = redis
        self._space = space

    async def load(self, chats: Collection[str]) -> dict[str, list[bytes]]:
        found = await run(self._redis, _LOAD, [keys.asked(self._space, chat) for chat in chats], [])
        return dict(zip(chats, found, strict=True))

    async def add(self, marks: Mapping[str, Sequence[bytes]], most: int) -> None:
        """Each record keeps its `most` newest marks."""
        names = [keys.asked(self._space, chat) for chat, new in marks.items() for _ in new]
        await run(self._redis, _ADD, names, [most, *(mark for new in marks.values() for mark in new)])
