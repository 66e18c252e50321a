"""Reads the facts stream once, and passes each change to the listeners that it is addressed to."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from redis import exceptions
from redis.asyncio import Redis

from bus import facts, keys
from bus.connection import BLOCK_MS, call, refusal
from bus.entries import SCAN
from factbus._backoff import Backoff
from factbus.errors import Unavailable
from memory.audiences import EVERYONE
from memory.changes import Change, Log
from storage import changes
from storage.database import Database

Listener = Callable[[Change], None]

POLL_SECONDS = 1


class _Followed:
    def __init__(self, seq: int) -> None:
        self.seq = seq
        self.listeners: dict[str, set[Listener]] = {}
        self.filling = asyncio.Lock()

    def deliver(self, change: Change) -> None:
        self.seq, recipients = change.route.seq, change.route.recipients
        for listener in {
            listener for recipient in recipients for listener in self.listeners.get(recipient, ())
        }:
            listener(change)

    def break_off(self, seq: int) -> None:
        """Go on from `seq`, and tell the listeners that what they hold may not lead up to it."""
        log = Log(seq - 1)
        log.add("reload", [EVERYONE])
        self.deliver(log.changes[0])


class Fanout:
    """Listeners get every change in order: what the stream lacks is read from Postgres."""

    def __init__(self, database: Database, redis: Redis) -> None:
        self._database = database
        self._redis = redis
        self._spaces: dict[str, _Followed] = {}
        self._checked_at = time.monotonic()
        self._start = ""  # of Postgres

    @property
    def in_touch(self) -> bool:
        """Whether silence can be trusted to mean that nothing has changed."""
        return time.monotonic() - self._checked_at < 3 * POLL_SECONDS

    def listen(
        self, space: str, seq: int, recipients: Iterable[str], listener: Listener
    ) -> Callable[[], None]:
        """The listener gets the changes after `position`. `seq` is any that the space has reached."""
        followed, wanted = self._spaces.setdefault(space, _Followed(seq)), {*recipients, EVERYONE}
        for recipient in wanted:
            followed.listeners.setdefault(recipient, set()).add(listener)

        def stop() -> None:
            for recipient in wanted:
                followed.listeners[recipient].discard(listener)
                if not followed.listeners[recipient]:
                    del followed.listeners[recipient]
            if not followed.listeners:
                del self._spaces[space]

        return stop

    def position(self, space: str) -> int:
        return self._spaces[space].seq

    async def notice(self, start: str) -> None:
        """Call before serving a request, with the start of Postgres that it has met."""
        if start != self._start:
            await self._check()

    async def catch_up(self, space: str, seq: int) -> None:
        followed = self._spaces.get(space)
        if followed is None or followed.seq >= seq:
            return
        async with followed.filling:
            while (after := followed.seq) < seq:
                stretch = await changes.read(self._database.space(space), after)
                if stretch is None:
                    followed.break_off((await changes.newest(self._database, [space])).get(space, 0))
                    return
                for change in stretch.changes:
                    if change.route.previous == followed.seq:
                        followed.deliver(change)
                if not stretch.more and followed.seq >= stretch.reached:
                    return

    async def read(self) -> None:
        after, backoff = b"$", Backoff(longest=0.4)
        while True:
            try:
                found = await call(
                    self._redis, "XREAD", "COUNT", SCAN, "BLOCK", BLOCK_MS, "STREAMS", keys.FACTS, after
                )
                for raw in found[0][1] if found else ():
                    after, space = raw[0], raw[1][b"space"].decode()
                    if followed := self._spaces.get(space):
                        change = facts.read(raw)
                        if change.route.previous == followed.seq:
                            followed.deliver(change)
                        else:
                            await self.catch_up(space, change.route.seq)
            except (exceptions.RedisError, Unavailable) as error:
                refusal(error)
                await backoff.sleep()

    async def poll(self) -> None:
        """Finds the changes that never reached the stream."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(Unavailable):
                for space, seq in (await self._check() if self._spaces else {}).items():
                    await self.catch_up(space, seq)
                self._checked_at = time.monotonic()

    async def _check(self) -> dict[str, int]:
        """Each space's newest `seq`. If Postgres may have gone back in time, the listeners are told."""
        reached = {space: followed.seq for space, followed in self._spaces.items()}
        newest, start = await changes.newest_and_start(self._database, list(reached))
        for space, seq in reached.items():
            if space in self._spaces and (start != self._start or newest.get(space, 0) < seq):
                self._spaces[space].break_off(newest.get(space, 0))
        self._start = start
        return newest
