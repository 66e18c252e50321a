"""A consumer holds its entries for as long as it renews one key. When the key lapses, others take over.

An entry's delivery count stands for the crashes that it will have seen if its holder dies now.
"""

import os
import secrets
import socket
from typing import NamedTuple

from redis import exceptions
from redis.asyncio import Redis

from bus import keys
from bus.connection import RawEntry, call, run

SUSPECT = 2
"""Up to this many crashes, all that a dead consumer held counts. From then on, only what it was running."""


class Taken(NamedTuple):
    raw: RawEntry
    crashes: int


_TAKE = f"""
local stream, group, me, lease, room = KEYS[1], ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local taken = {{}}
for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', stream, group)) do
  local name, pending = consumer[2], consumer[4]
  if name ~= me and redis.call('EXISTS', lease .. name) == 0 then
    if pending == 0 then
      redis.call('XGROUP', 'DELCONSUMER', stream, group, name)
    elseif #taken < room then
      for _, held in ipairs(redis.call('XPENDING', stream, group, '-', '+', room - #taken, name)) do
        local id, crashes = held[1], held[4]
        local entry = redis.call('XCLAIM', stream, group, me, 0, id, 'RETRYCOUNT', math.max(crashes, {SUSPECT}))[1]
        if entry then
          taken[#taken + 1] = {{id, entry[2], crashes}}
        else
          redis.call('XACK', stream, group, id)
        end
      end
    end
  end
end
return taken
"""


class Lease:
    def __init__(self, redis: Redis, stream: str, seconds: float) -> None:
        self._redis = redis
        self._stream = stream
        self._group = keys.GROUPS[stream]
        self.seconds = seconds
        self.consumer = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(3)}"

    async def join(self) -> None:
        """A new group starts from the beginning, since entries may have come before it."""
        await self.renew("")
        try:
            await call(self._redis, "XGROUP", "CREATE", self._stream, self._group, "0", "MKSTREAM")
        except exceptions.ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise

    async def renew(self, waiting_for: str) -> None:
        key = keys.lease(self._stream, self.consumer)
        await call(self._redis, "SET", key, waiting_for, "PX", int(self.seconds * 1000))

    async def release(self) -> None:
        await call(self._redis, "DEL", keys.lease(self._stream, self.consumer))

    async def take_over(self, room: int) -> list[Taken]:
        arguments = [self._group, self.consumer, keys.lease(self._stream, ""), room]
        return [
            Taken((entry_id, dict(zip(fields[::2], fields[1::2], strict=True))), crashes)
            for entry_id, fields, crashes in await run(self._redis, _TAKE, [self._stream], arguments)
        ]

    async def unseen(self, held: set[str]) -> list[Taken]:
        """Our entries that we do not hold, because a reply from Redis was lost."""
        ours = await self._redis.xpending_range(self._stream, self._group, "-", "+", 2**31, self.consumer)
        found = []
        for pending in ours:
            entry_id = pending["message_id"]
            assert isinstance(entry_id, bytes)
            if entry_id.decode() not in held:
                entries = await call(self._redis, "XRANGE", self._stream, entry_id, entry_id)
                found += [Taken(raw, int(pending["times_delivered"])) for raw in entries]
                if not entries:
                    await call(self._redis, "XACK", self._stream, self._group, entry_id)
        return found

    async def expect_crashes(self, entry_id: str, crashes: int) -> None:
        claim = ("XCLAIM", self._stream, self._group, self.consumer, 0, entry_id)
        await call(self._redis, *claim, "RETRYCOUNT", crashes, "JUSTID")
