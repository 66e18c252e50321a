"""Taking messages in, and saying what became of them."""

import secrets
import time
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

import msgspec
import structlog
from redis.asyncio import Redis

from bus import admission, keys
from bus.admission import Accepted
from bus.connection import call
from bus.secret_requests import SecretRequests
from factbus._coalesce import Coalescer, Lookup
from factbus.errors import FactbusError, Unavailable
from factbus.models import Message, Receipt
from gateway.waiters import Waiters, indexed_name
from language.intake import admit
from language.masking.dialogue import hide_answers
from memory.messages import Admitted, receipt_id, second_receipt_id
from runtime.pacing import aside_if_long, politely
from storage import messages, vectors
from storage.database import Database, Space

WAIT_SECONDS = 25

log = structlog.get_logger()


class Intake:
    def __init__(self, database: Database, redis: Redis, waiters: Waiters, max_backlog: int) -> None:
        self._database = database
        self._redis = redis
        self._waiters = waiters
        self._max_backlog = max_backlog
        self._pending = Coalescer(partial(admission.pending, redis))
        self._stored = Lookup(partial(messages.load, shape=Receipt))
        self._progress = Lookup(self._read_progress)

    async def accept(
        self,
        space: str,
        agent: str,
        said: Sequence[Message],
        key: str | None = None,
        taken: Collection[str] = (),
    ) -> list[str]:
        """Returns the receipts' ids once Redis has all the messages. A repeated `key` gives the same ids.

        `taken` holds the receipts that are known to be another speaker's.
        """
        now, key = datetime.now(UTC), key or secrets.token_hex(16)
        admitted = []
        async for position, message in politely(enumerate(said)):
            try:
                # A microsecond apart, so that a list keeps its order.
                accepted = now + timedelta(microseconds=position)
                times = await aside_if_long(len(message.text or ""), partial(admit, message, accepted))
            except FactbusError as error:
                raise type(error)(f"{error} - at `$[{position}]`" if len(said) > 1 else str(error)) from None
            receipt = receipt_id(
                space, message, f"{agent}\0{key}\0{position}\0{message.sender}\0{message.text}"
            )
            receipt = second_receipt_id(receipt, message) if receipt in taken else receipt
            admitted.append((receipt, Admitted.of(message, times)))
        await hide_answers(admitted, SecretRequests(self._redis, space))
        queued = [Accepted(receipt, msgspec.json.encode(message)) for receipt, message in admitted]
        await self.queue(space, agent, queued)
        return [one.receipt for one in queued]

    async def queue(self, space: str, agent: str, queued: Sequence[Accepted]) -> None:
        if queued:
            await admission.accept(self._redis, space, agent, queued, self._max_backlog)
            log.info("accepted", space=space, receipts=",".join(one.receipt for one in queued))

    async def receipts(self, space: str, ids: list[str]) -> dict[str, Receipt]:
        # Redis first: a message is committed before it stops being pending, so it is never in neither.
        pending = await self._pending((space, ids))
        stored = await self._stored(self._database.space(space), ids)
        return stored | {receipt: Receipt(receipt, "pending") for receipt in pending}

    async def wait_for_earlier(self, space: str, ids: list[str]) -> None:
        if await self._wait(space, ids, time.monotonic() + WAIT_SECONDS):
            raise Unavailable("a message with this `id` has not settled yet: send this again")

    async def _wait(self, space: str, ids: list[str], deadline: float) -> set[str]:
        """Returns the receipts that are still pending at the deadline."""
        with self._waiters.watch(ids) as watch:
            while time.monotonic() < deadline:
                watch.missing &= await self._pending((space, list(watch.missing)))
                if await watch.wait():
                    break
        return watch.missing

    async def settled(self, space: str, ids: list[str]) -> tuple[list[Receipt], int | None]:
        """The receipts, and the space's `seq` if they all settled and became searchable in time."""
        deadline = time.monotonic() + WAIT_SECONDS
        pending = await self._wait(space, ids, deadline)
        found = await (
            self.receipts(space, ids) if pending else self._stored(self._database.space(space), ids)
        )
        if len(found) < len(set(ids)) or any(
            one.status == "pending" and not pending for one in found.values()
        ):
            raise Unavailable("Redis lost messages before they were stored: send them again")
        receipts = [found[receipt] for receipt in ids]
        if pending:
            return receipts, None
        return receipts, await self._searchable(space, deadline)

    async def _searchable(self, name: str, deadline: float) -> int | None:
        space, signal = self._database.space(name), indexed_name(name)
        with self._waiters.watch([signal]) as watch:
            indexed, seq = (await self._progress(space, [name]))[name]
            while indexed < seq:
                if time.monotonic() > deadline:
                    return None
                if await watch.wait():
                    indexed = watch.heard[signal]
                    watch.missing.add(signal)
                else:
                    indexed, _ = (await self._progress(space, [name]))[name]
        return seq

    async def _read_progress(self, space: Space, _: Collection[str]) -> dict[str, tuple[int, int]]:
        """Vectors are waited for only while some worker is making them: keywords find facts without."""
        embedder = await call(self._redis, "GET", keys.EMBEDDING)
        indexed, seq = await vectors.progress(space, embedder.decode() if embedder else "")
        return {space.name: (indexed if embedder else seq, seq)}
