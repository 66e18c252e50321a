"""A consumer holds its entries for as long as it renews one key. When the key lapses, others take over.

An entry's delivery count stands for the crashes that it will have seen if its holder dies now. The
first crash counts against all that the consumer held, and later ones only against what it was running.
"""

import os
import secrets
import socket
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from redis import exceptions
from redis.asyncio import Redis

from bus import keys
from bus.connection import BLOCK_MS, RawEntry, call, force, run
from bus.sizes import SIZE
from runtime.pages import PAGE_BYTES

SAMPLE = 32


class Taken(NamedTuple):
    raw: RawEntry
    crashes: int


_TAKE = f"""{SIZE}
local stream, group, me, lease, room = KEYS[1], ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
-- Before Redis 7.2 an idle reader is not listed, and status counts the listed ones.
redis.call('XGROUP', 'CREATECONSUMER', stream, group, me)
local taken, bytes = {{}}, 0
for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', stream, group)) do
  local name, pending = consumer[2], consumer[4]
  if name ~= me and redis.call('EXISTS', lease .. name) == 0 then
    if pending == 0 then
      redis.call('XGROUP', 'DELCONSUMER', stream, group, name)
    elseif #taken < room then
      for _, held in ipairs(redis.call('XPENDING', stream, group, '-', '+', room - #taken, name)) do
        if bytes >= {PAGE_BYTES} then return taken end
        local id, crashes = held[1], held[4]
        local entry = redis.call('XCLAIM', stream, group, me, 0, id, 'RETRYCOUNT', crashes)[1]
        if entry then
          taken[#taken + 1], bytes = {{id, entry[2], crashes}}, bytes + size(entry)
        else
          redis.call('XACK', stream, group, id)
        end
      end
    end
  end
end
return taken
"""

_FETCH = f"""{SIZE}
local found, bytes = {{}}, 0
for i = 2, #ARGV do
  local entry = redis.call('XRANGE', KEYS[1], ARGV[i], ARGV[i])[1]
  if entry then
    found[#found + 1], bytes = entry, bytes + size(entry)
  else
    redis.call('XACK', KEYS[1], ARGV[1], ARGV[i])
  end
  if bytes >= {PAGE_BYTES} then break end
end
return found
"""


class Lease:
    def __init__(self, redis: Redis, stream: str, seconds: float) -> None:
        self._redis = redis
        self._stream = stream
        self._group = keys.GROUPS[stream]
        self.seconds = seconds
        self.consumer = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(3)}"

    async def join(self, waiting_for: str = "") -> None:
        """A new group starts from the beginning, since entries may have come before it."""
        await self.renew(waiting_for)
        try:
            await force(self._redis, "XGROUP", "CREATE", self._stream, self._group, "0", "MKSTREAM")
        except exceptions.ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise

    async def renew(self, waiting_for: str) -> None:
        key = keys.lease(self._stream, self.consumer)
        await force(self._redis, "SET", key, waiting_for, "PX", int(self.seconds * 1000))

    async def release(self) -> None:
        await call(self._redis, "DEL", keys.lease(self._stream, self.consumer))

    async def read(self, most: int) -> list[RawEntry]:
        """Waits a while for new entries. Redis cannot read by size, so the first few say how many more will fit."""
        found = await self._read("COUNT", SAMPLE, "BLOCK", BLOCK_MS)
        if len(found) == SAMPLE:
            largest = max(len(fields.get(b"data", b"")) for _, fields in found)
            if (room := min(most, PAGE_BYTES // (largest + 1)) - SAMPLE) > 0:
                found += await self._read("COUNT", room)
        return found

    async def _read(self, *options: object) -> list[RawEntry]:
        read = ("XREADGROUP", "GROUP", self._group, self.consumer, *options, "STREAMS", self._stream, ">")
        streams = await call(self._redis, *read)
        return streams[0][1] if streams else []

    async def take_over(self, room: int) -> list[Taken]:
        arguments = [self._group, self.consumer, keys.lease(self._stream, ""), room]
        return [
            Taken(_raw(entry_id, fields), crashes)
            for entry_id, fields, crashes in await run(self._redis, _TAKE, [self._stream], arguments)
        ]

    async def owned(self) -> dict[str, int]:
        """The entries that Redis counts as ours, with their delivery counts."""
        pending = await self._redis.xpending_range(self._stream, self._group, "-", "+", 2**31, self.consumer)
        return {cast(bytes, one["message_id"]).decode(): int(one["times_delivered"]) for one in pending}

    async def fetch(self, owned: Mapping[str, int]) -> list[Taken]:
        found = await run(self._redis, _FETCH, [self._stream], [self._group, *owned])
        return [Taken(_raw(entry_id, fields), owned[entry_id.decode()]) for entry_id, fields in found]

    async def expect_crashes(self, entry_ids: Sequence[str], crashes: int) -> None:
        await self._redis.xclaim(
            self._stream, self._group, self.consumer, 0, list(entry_ids), retrycount=crashes, justid=True
        )


def _raw(entry_id: bytes, fields: list[bytes]) -> RawEntry:
    return entry_id, dict(zip(fields[::2], fields[1::2], strict=True))
