"""The ceiling of the design: three processes pass entries along durable Redis streams into two Postgres
tables and on to a facts stream, with no HTTP, extraction, receipts or search.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import msgspec
import psycopg
import redis

from benchmarks.speed.timing import PAUSE, Figure, best, check, chunks, latency

if TYPE_CHECKING:
    from benchmarks.speed.rig import Rig

STREAMS = ["inbound", "candidates", "claims", "facts"]
BATCH = 500

_TABLES = """CREATE TABLE claims (id bigint PRIMARY KEY, speaker text, text text);
             CREATE TABLE facts (slot text PRIMARY KEY, claim bigint, text text)"""
_SAVE = """WITH new AS (INSERT INTO claims SELECT * FROM json_populate_recordset(null::claims, %s) RETURNING *)
           INSERT INTO facts SELECT speaker || ':' || id, id, text FROM new
           ON CONFLICT (slot) DO UPDATE SET claim = excluded.claim, text = excluded.text"""


class Entry(msgspec.Struct):
    id: int
    speaker: str
    text: str


class Pipeline:
    def __init__(self, bus: redis.Redis) -> None:
        self._bus = bus
        self._heard = b"0"
        self.sent = 0

    def carry(self, said: Sequence[str], size: int = BATCH) -> float:
        """The seconds from the first message sent to the last fact heard."""
        started, missing = time.perf_counter(), len(said)
        for chunk in chunks(said, size):
            _send(
                self._bus, STREAMS[0], [Entry(self.sent + i, "person", text) for i, text in enumerate(chunk)]
            )
            self.sent += len(chunk)
        while missing:
            reply = self._bus.xread({STREAMS[-1]: self._heard}, count=BATCH, block=30_000)
            check(reply, "the bare pipeline to answer")
            self._heard = reply[0][1][-1][0]
            missing -= len(_decode(reply[0][1]))
        return time.perf_counter() - started


def throughput(rig: "Rig", said: Sequence[str]) -> Figure:
    with _running(rig) as pipeline:
        rates = {size: len(said) / pipeline.carry(said, size) for size in (100, 500, 2000)}
    return best([Figure(rate, "messages/s", f"{size} to a call") for size, rate in rates.items()])


def lone(rig: "Rig", said: Sequence[str]) -> Figure:
    seconds = []
    with _running(rig) as pipeline:
        for text in said:
            seconds.append(pipeline.carry([text]))
            time.sleep(PAUSE)
    return latency(seconds)


@contextmanager
def _running(rig: "Rig") -> Iterator[Pipeline]:
    url = rig.clean_slate()
    with ExitStack() as stack:
        bus = stack.enter_context(_connect(rig.redis.url))
        database = stack.enter_context(psycopg.connect(url, autocommit=True))
        database.execute(_TABLES)
        for stream in STREAMS[:-1]:
            bus.xgroup_create(stream, "workers", mkstream=True)
            stack.enter_context(rig.module("bare", stream, rig.redis.url, url, label=stream))
        pipeline = Pipeline(bus)
        pipeline.carry(["warm"] * 20)
        yield pipeline
        check(
            database.execute("SELECT count(*) FROM facts").fetchone() == (pipeline.sent,), "every fact stored"
        )


def _connect(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, protocol=2, socket_timeout=None)


def _decode(read: list[tuple[bytes, dict[bytes, bytes]]]) -> list[Entry]:
    return [msgspec.json.decode(fields[b"e"], type=Entry) for _, fields in read]


def _send(bus: redis.Redis, stream: str, entries: list[Entry], *then: str | bytes) -> None:
    pipe = bus.pipeline(transaction=False)
    for entry in entries:
        pipe.execute_command("XADD", stream, "*", "e", msgspec.json.encode(entry))
    if then:
        pipe.execute_command(*then)
    pipe.execute()


def _work(source: str, redis_url: str, database_url: str) -> None:
    bus, target = _connect(redis_url), STREAMS[STREAMS.index(source) + 1]
    database = psycopg.connect(database_url, autocommit=True) if target == STREAMS[-1] else None
    while True:
        ((_, read),) = bus.xreadgroup("workers", "one", {source: ">"}, count=BATCH, block=0)
        entries = _decode(read)
        if database:
            database.execute(_SAVE, [msgspec.json.encode(entries).decode()])
        _send(bus, target, entries, "XACK", source, "workers", *(id for id, _ in read))


if __name__ == "__main__":
    _work(*sys.argv[1:])
