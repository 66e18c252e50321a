"""The updates feed, as server-sent events."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from factbus.errors import Unauthorized, Unavailable
from factbus.models import Placed, Update
from gateway.auth import check_whole_space, inbox_chats, place_for
from gateway.feeds.fanout import Fanout
from memory.audiences import EVERYONE, SPACE, agent_key, token_key
from memory.changes import Change
from storage import changes, handles
from storage.database import Database
from storage.tokens import Caller

HEARTBEAT_SECONDS = 15
MAX_QUEUED_BYTES = 2**19
REPLAY_BYTES = 2**17  # of one page, which is held until the subscriber has read it


class FeedQuery(Placed, kw_only=True):
    scope: Literal["space"] | None = None
    after: Annotated[int, Meta(ge=0, le=2**62)] | None = None
    replica: bool = False


class Feed:
    """A subscriber that falls behind loses its queue and is served from the change log, so it costs no memory."""

    def __init__(
        self,
        database: Database,
        fanout: Fanout,
        check_again: Callable[[], Awaitable[Caller]],
        caller: Caller,
        query: FeedQuery,
    ) -> None:
        if query.scope:
            check_whole_space(caller, query.place)
        self.cursor = caller.seq if query.after is None else query.after
        self._space = database.space(caller.space)
        self._fanout = fanout
        self._check_again = check_again
        self._caller = caller
        self._query = query
        self._place = place_for(caller, query.place)
        self._queue: deque[Change] = deque()
        self._queued_bytes = 0
        self._inbox_chats: list[str] | None = None
        self._behind = True
        self._closed = False
        self._wake = asyncio.Event()

    def close(self) -> None:
        self._closed = True
        self._wake.set()

    async def events(self) -> AsyncIterator[bytes]:
        """Ends on any trouble; the subscriber resumes, and is then told the cause."""
        yield self._comment()
        with suppress(Unauthorized, Unavailable):
            while True:
                async for frames in self._until_reload():
                    yield frames
                if self._closed:
                    return
                # A link, an unlink or a revocation may have changed what this subscriber may see.
                self._caller = await self._check_again()
                self.cursor = self._caller.seq
                yield _frame(self.cursor, msgspec.json.encode(Update(self.cursor, "reload")))

    async def _until_reload(self) -> AsyncIterator[bytes]:
        caller = self._caller
        views = (
            [SPACE] if self._query.scope else (await handles.viewpoint(self._space, self._place)).audiences
        )
        recipients = [*views, agent_key(caller.agent), token_key(caller.token_id), EVERYONE]
        self._inbox_chats = await inbox_chats(self._space, caller)
        self._behind = True
        stop = self._fanout.listen(caller.space, caller.seq, recipients, self._enqueue)
        try:
            while not self._closed:
                async for page in self._missed(recipients) if self._behind else self._fresh():
                    if page is None or any(change.route.kind == "reload" for change in page):
                        return
                    yield self._frames(page) or self._comment()
        finally:
            stop()

    async def _missed(self, recipients: list[str]) -> AsyncIterator[list[Change] | None]:
        """None when the subscriber must reload."""
        self._behind = False
        # Before replaying anything: the log's older entries were addressed to the person as they then were.
        if await changes.must_reload(self._space, self.cursor, recipients):
            yield None
        while stretch := await changes.read(self._space, self.cursor, recipients, REPLAY_BYTES):
            if stretch.changes:
                yield stretch.changes
            self.cursor = stretch.reached
            if not stretch.more or self._closed:
                return
        yield None

    async def _fresh(self) -> AsyncIterator[list[Change]]:
        if not self._queue:
            self._wake.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(1 if self._query.replica else HEARTBEAT_SECONDS):
                    await self._wake.wait()
        if self._query.replica and not self._fanout.in_touch:
            raise Unavailable("this gateway cannot tell whether the replica is current")
        if not self._behind:
            page = [change for change in self._queue if change.route.seq > self.cursor]
            self._queue.clear()
            self._queued_bytes = 0
            if not page:
                self.cursor = max(self.cursor, self._fanout.position(self._space.name))
            yield page

    def _enqueue(self, change: Change) -> None:
        if self._behind or not self._wants(change):
            return
        self._queue.append(change)
        self._queued_bytes += len(change.update)
        # The log decides on a reload, since after a restart of Postgres only some subscribers need one.
        if self._queued_bytes > MAX_QUEUED_BYTES or change.route.kind == "reload":
            self._queue.clear()
            self._queued_bytes, self._behind = 0, True
        self._wake.set()

    def _wants(self, change: Change) -> bool:
        route = change.route
        if route.kind == "inbox" and route.erasure_keys and self._inbox_chats is not None:
            return route.erasure_keys[-1] in self._inbox_chats
        return self._query.replica or route.kind != "amended"

    def _frames(self, page: Iterable[Change]) -> bytes:
        frames = []
        for change in page:
            self.cursor = change.route.seq
            if self._wants(change):
                frames.append(_frame(self.cursor, bytes(change.update)))
        return b"".join(frames)

    def _comment(self) -> bytes:
        return b": seq %d\n\n" % self.cursor


def _frame(seq: int, update: bytes) -> bytes:
    return b"id: %d\ndata: %b\n\n" % (seq, update)
