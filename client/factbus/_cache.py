"""The live cache: a replica of one place's hot facts, so that `recall` costs no round trip."""

import asyncio
import threading
import time
from collections import OrderedDict
from contextlib import aclosing, suppress
from copy import deepcopy
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from factbus._backoff import Backoff
from factbus._subscription import connection
from factbus._transport import Transport, encode
from factbus.errors import FactbusError
from factbus.models import MAX_BATCH, Fact, FactPage, Place, Update, normalise

SILENCE_SECONDS = 2.5  # the feed of a replica speaks every second
REPORT_SECONDS = 0.5
OVERHEAD = 1000  # bytes that Python spends on an answer beyond its JSON

Name = tuple[str, str]


class Cache(msgspec.Struct, frozen=True):
    """Asks a client to hold a replica of what can be seen from `place`, in at most `max_bytes` of facts."""

    place: Place | None = None
    max_bytes: int = 32 * 2**20


class Answer(NamedTuple):
    """What `recall` gave at `seq`."""

    fact: Fact | None
    seq: int
    size: int


class Replica:
    """It holds an answer only while it can be sure of it, and otherwise leaves the question to the server."""

    def __init__(self, transport: Transport, cache: Cache) -> None:
        self.place = cache.place
        self._from = cache.place  # where the server reads from: a bound token need name no place
        self.ready = asyncio.Event()
        self._transport = transport
        self._max_bytes = cache.max_bytes
        self._answers: OrderedDict[Name, Answer] = OrderedDict()
        self._bytes = 0
        self._seq = 0
        self._owed = 0  # the feed must get this far before this client's own writes are in the replica
        self._trusted_until = 0.0
        self._read: set[str] = set()
        self._lock = threading.Lock()  # a blocking client reads from its caller's thread

    def get(self, category: str, key: str) -> tuple[Fact | None] | None:
        """The answer in a tuple, or None when the server must be asked."""
        name = _name_of(category, key)
        with self._lock:
            if (answer := self._answers.get(name)) is None:
                return None
            fact, seq, _ = answer
            if (self._seq < self._owed and seq < self._owed) or time.monotonic() > self._trusted_until:
                return None
            self._answers.move_to_end(name)
            if fact is None:
                return (None,)
            self._read.add(fact.slot)
        return None if fact.expires_at and fact.expires_at <= datetime.now(UTC) else (_copy(fact),)

    def wrote(self, seq: int) -> None:
        self._owed = max(self._owed, seq)

    def learn(self, category: str, key: str, fact: Fact | None, seq: int) -> None:
        """Keep the server's answer, unless the feed has passed it."""
        name = _name_of(category, key)
        known = self._answers.get(name)
        # A category that starts with a handle is a second name for a fact, which the feed would not reach.
        if seq >= max(self._seq, known.seq if known else 0) and not (self._from and ":" in category):
            self._put(name, fact, seq)

    async def follow(self) -> None:
        backoff = Backoff(0.25)
        while True:
            try:
                await self._follow()
                backoff.reset()
            except FactbusError:
                self.ready.set()
                await backoff.sleep()

    async def report(self) -> None:
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            await self.report_reads()

    async def report_reads(self) -> None:
        with self._lock:
            slots, self._read = list(self._read), set()
        with suppress(FactbusError):
            for start in range(0, len(slots), MAX_BATCH):
                await self._transport.request(
                    "POST", "/v1/reads", encode({"slots": slots[start : start + MAX_BATCH]})
                )

    async def _follow(self) -> None:
        where = msgspec.to_builtins(self.place) or {}
        await self._load(where)
        query = where | {"after": self._seq, "replica": "true"}
        try:
            async with aclosing(connection(self._transport, query, SILENCE_SECONDS)) as events:
                async for event in events:
                    if isinstance(event, Update) and event.kind == "reload":
                        return
                    if isinstance(event, Update) and event.fact:
                        self._apply(event, event.fact)
                    self._seq = event if isinstance(event, int) else event.seq
                    self._trusted_until = time.monotonic() + SILENCE_SECONDS
                    self.ready.set()
        finally:
            self._trusted_until = 0

    async def _load(self, where: dict[str, str]) -> None:
        loaded: list[Fact] = []
        size, cursor = 0, None
        self._owed = 0  # what is loaded holds every earlier write, but for any that a restore has undone
        while True:
            reply = await self._transport.request(
                "GET", "/v1/facts", query=where | {"limit": 1000, "cursor": cursor}
            )
            page, size = msgspec.json.decode(reply.body, type=FactPage), size + len(reply.body)
            self._from = page.place
            loaded += filter(self._is_the_answer, page.facts)
            if not (cursor := page.next) or size > self._max_bytes:
                break
        with self._lock:
            self._answers.clear()
            self._bytes, self._seq = 0, page.seq
        self._owed = max(self._owed, reply.seq)
        for fact in loaded:
            self._put(self._name(fact), fact, page.seq)

    def _apply(self, update: Update, fact: Fact) -> None:
        if not fact.key:  # erased, so only its slot is told
            names = [name for name, answer in self._answers.copy().items() if _holds(answer, fact)]
        else:
            names = [self._name(fact)]
        for name in names:
            known = self._answers.get(name)
            if known and known.seq >= update.seq:
                continue
            current = update.kind in ("fact", "amended")
            if current and (self._is_the_answer(fact) or _holds(known, fact)):
                self._put(name, fact, update.seq)
            else:
                self._drop(name)

    def _is_the_answer(self, fact: Fact) -> bool:
        """Whether `recall` prefers it to anything else of its name, cached or not."""
        if fact.kind != "value":
            return False
        if self._from is None:
            return fact.audience == "fleet"
        return fact.about == self._from.handle if self._from.group else fact.audience != "fleet"

    def _name(self, fact: Fact) -> Name:
        theirs = self._from and self._from.group and fact.about != self._from.handle
        return _name_of(fact.category if theirs else fact.bare_category, fact.key)

    def _put(self, name: Name, fact: Fact | None, seq: int) -> None:
        self._drop(name)
        if fact is None or (fact.tier == "hot" and fact.kind == "value"):
            answer = Answer(
                _copy(fact) if fact else None, seq, len(msgspec.json.encode([name, fact])) + OVERHEAD
            )
            with self._lock:
                self._answers[name] = answer
                self._bytes += answer.size
                while self._bytes > self._max_bytes:
                    self._bytes -= self._answers.popitem(last=False)[1].size

    def _drop(self, name: Name) -> None:
        with self._lock:
            if answer := self._answers.pop(name, None):
                self._bytes -= answer.size


@lru_cache(maxsize=4096)
def _name_of(category: str, key: str) -> Name:
    return normalise(category), normalise(key)


def _holds(answer: Answer | None, fact: Fact) -> bool:
    return bool(answer and answer.fact and answer.fact.slot == fact.slot)


def _copy(fact: Fact) -> Fact:
    """So that a caller who changes a list or a value changes nobody else's."""
    value = deepcopy(fact.value) if isinstance(fact.value, (list, dict)) else fact.value
    return replace(fact, value=value, messages=fact.messages[:], handles=fact.handles and fact.handles[:])
