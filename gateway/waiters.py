"""Wakes the requests that wait for a worker. A signal can be lost, so each waiter also checks for itself."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
import structlog
from redis import exceptions
from redis.asyncio import Redis

from bus import keys
from bus.connection import channel, refusal
from factbus._backoff import Backoff
from memory.records import Reply

CHECK_SECONDS = 1

log = structlog.get_logger()
_decode_replies = msgspec.json.Decoder(list[Reply]).decode


class Watch:
    def __init__(self, names: Iterable[str]) -> None:
        self.missing = set(names)
        self.heard: dict[str, Any] = {}
        self._complete = asyncio.Event()

    def hear(self, name: str, value: object) -> None:
        self.heard[name] = value
        self.missing.discard(name)
        if not self.missing:
            self._complete.set()

    async def wait(self) -> bool:
        """Until every name is heard, or it is time to check."""
        if self.missing:
            self._complete.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_SECONDS):
                    await self._complete.wait()
        return not self.missing


class Waiters:
    def __init__(self, redis: Redis) -> None:
        self.gateway = secrets.token_hex(8)
        self.connected = False
        self._redis = redis
        self._settled, self._indexed = channel(redis, keys.SETTLED), channel(redis, keys.INDEXED)
        self._watches: dict[str, set[Watch]] = defaultdict(set)

    @contextmanager
    def watch(self, names: Iterable[str]) -> Iterator[Watch]:
        """Names are receipts' ids, `reply_name`s and `indexed_name`s."""
        watch = Watch(names)
        watched = list(watch.missing)
        for name in watched:
            self._watches[name].add(watch)
        try:
            yield watch
        finally:
            for name in watched:
                self._watches[name].discard(watch)
                if not self._watches[name]:
                    del self._watches[name]

    async def run(self) -> None:
        backoff = Backoff(longest=0.4)
        while True:
            try:
                await self._listen()
            except exceptions.RedisError as error:
                if not refusal(error) and self.connected:
                    log.warning("redis_unreadable", reason=str(error))
                self.connected = False
                await backoff.sleep()

    async def _listen(self) -> None:
        async with self._redis.pubsub() as pubsub:
            await pubsub.subscribe(self._settled, self._indexed, keys.replies(self.gateway))
            pinged = False
            while True:
                message = await pubsub.get_message(timeout=5)
                if message is None and pinged:
                    raise exceptions.TimeoutError("Redis stopped answering")
                if pinged := message is None:
                    await pubsub.ping()
                elif message["type"] == "message":
                    self._pass_on(message["channel"].decode(), message["data"])
                else:
                    self.connected = True

    def _pass_on(self, source: str, data: bytes) -> None:
        heard: list[tuple[str, object]]
        if source == self._settled:
            heard = [(receipt, None) for receipt in data.decode().split()]
        elif source == self._indexed:
            space, seq = data.decode().split()
            heard = [(indexed_name(space), int(seq))]
        else:
            heard = [(reply_name(reply.key, reply.fingerprint), reply) for reply in _decode_replies(data)]
        for name, value in heard:
            for watch in self._watches.get(name, ()):
                watch.hear(name, value)


def reply_name(key: str, fingerprint: str) -> str:
    return f"reply:{key}:{fingerprint}"


def indexed_name(space: str) -> str:
    return f"indexed:{space}"
