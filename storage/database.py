"""Connections to Postgres, and the transaction that every write to a space runs in."""

import asyncio
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, LiteralString, Self, cast

import psycopg
from psycopg.rows import TupleRow
from psycopg_pool import AsyncConnectionPool

import migrations
from factbus.errors import Invalid, NotFound, Unavailable
from runtime.pages import PAGE_BYTES, Page
from runtime.refusals import refused
from storage import jumps, schema

Connection = psycopg.AsyncConnection[TupleRow]

CONNECT: dict[str, Any] = {
    "autocommit": True,
    "client_encoding": "utf8",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "tcp_user_timeout": 15_000,
    "fallback_application_name": "factbus",
}

RUN_BYTES = 2**18  # of a long result: about as much as can be worked through in 10 ms
_CHUNK_ROWS = 16 if psycopg.capabilities.has_stream_chunked() else 1

# The timeouts free the lock when its holder is frozen or cut off.
_LOCK_SPACE: LiteralString = f"""
    SELECT seq, watermarked, clock_timestamp(), written_at > now() + interval '5 s',
           start, {jumps.THIS_START}, {schema.NEWEST},
           set_config('idle_in_transaction_session_timeout', '10s', true),
           set_config('tcp_user_timeout', '10s', true)
    FROM factbus.spaces WHERE name = %(name)s FOR NO KEY UPDATE"""


def unavailable(error: psycopg.Error) -> Unavailable:
    return Unavailable(f"Postgres is unavailable: {str(error).partition(chr(10))[0]}")


@contextmanager
def connect_once(url: str) -> Iterator[psycopg.Connection[TupleRow]]:
    """A blocking connection outside any pool, for migrations and the doctor."""
    try:
        try:
            connection = psycopg.connect(url, prepare_threshold=None, **CONNECT)
        except psycopg.ProgrammingError:
            raise Invalid("DATABASE_URL is not a Postgres URL") from None
        with connection:
            yield connection
    except psycopg.OperationalError as error:
        raise unavailable(error) from None


class Database:
    def __init__(self, url: str, connections: int = 4) -> None:
        self._pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
            url,
            kwargs=CONNECT,
            configure=_configure,
            min_size=1,
            max_size=connections,
            timeout=5,
            # Giving up early resets the pool's backoff, so it is back soon after a long outage.
            reconnect_timeout=3,
            open=False,
        )
        self._spaces: dict[str, Space] = {}
        self.long_reads = asyncio.Semaphore(2)  # so that they leave connections for the short ones

    async def __aenter__(self) -> Self:
        await self._pool.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close(timeout=1)

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        connection = None
        try:
            connection = await self._pool.getconn()
            yield connection
        except psycopg.Error as error:
            state = error.sqlstate or ""
            if connection is None or connection.broken or state.startswith(_PASSING):
                if connection:  # the idle ones have most likely died with it
                    await self._pool.drain()
                raise unavailable(error) from error
            if not state or state.startswith(_BAD_DATA):
                raise
            if isinstance(error, _UNDEFINED) and not await _has_our_schema(connection):
                raise Unavailable(
                    "the database lacks this version's tables: run `factbus migrate`, or upgrade this process"
                ) from error
            cause = error.diag.message_primary if state.startswith(_QUOTES_NO_DATA) else type(error).__name__
            raise refused(f"Postgres refuses a statement: {cause}") from error
        finally:
            if connection:
                await self._pool.putconn(connection)

    async def rows(self, query: LiteralString, **params: object) -> list[TupleRow]:
        async with self.connection() as connection:
            return await _fetch(connection, query, params)

    async def check_schema(self) -> None:
        [(newest,)] = await self.rows(f"SELECT {schema.NEWEST}")
        schema.check(newest)

    async def is_read_only(self) -> bool:
        return await self.rows("SHOW transaction_read_only") == [("on",)]

    def space(self, name: str) -> "Space":
        if name not in self._spaces:
            self._spaces[name] = Space(self, name)
        return self._spaces[name]

    @asynccontextmanager
    async def write(self, name: str) -> AsyncIterator["Transaction"]:
        """One writer at a time per space, so that `seq` order is commit order."""
        async with self.connection() as connection:
            while True:
                async with connection.transaction():
                    try:
                        found = await _fetch(connection, _LOCK_SPACE, {"name": name})
                    except psycopg.errors.QueryCanceled as error:  # only the writer before is slow
                        raise unavailable(error) from error
                    if not found:
                        raise NotFound("there is no such space")
                    seq, watermarked, now, clock_was_fast, last_start, start, version, *_ = found[0]
                    schema.check(version)
                    if last_start == start:
                        transaction = Transaction(
                            self, name, connection, seq, watermarked, now, clock_was_fast, start
                        )
                        yield transaction
                        await transaction.send()
                        return
                    # In a transaction of its own, since some writers do not wait for the disk.
                    await _fetch(connection, jumps.JUMP, {"space": name})

    @asynccontextmanager
    async def snapshot(self, name: str) -> AsyncIterator["Transaction"]:
        """Several reads of one moment."""
        async with self.connection() as connection, connection.transaction():
            await connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            query = "SELECT seq, watermarked, now(), false, start FROM factbus.spaces WHERE name = %(name)s"
            [found] = await _fetch(connection, query, {"name": name})
            yield Transaction(self, name, connection, *found)


class Space:
    """Runs queries with `%(space)s` filled in."""

    def __init__(self, database: Database, name: str) -> None:
        self.database = database
        self.name = name

    async def rows(self, query: LiteralString, **params: object) -> list[TupleRow]:
        return await self.database.rows(query, space=self.name, **params)

    async def page(
        self, query: LiteralString, limit: int, size: int = PAGE_BYTES, /, **params: object
    ) -> Page[TupleRow]:
        """A query's first rows: `limit` of them, or fewer once they reach `size` bytes.

        The query may use `%(limit)s`. It must cast JSON to text, or a row counts at its compressed size.
        """
        found = await self.rows(_paged(query), **params, limit=limit + 1, page_bytes=size)
        return Page([row[:-2] for row in found if not row[-1]], bool(found and found[-1][-1]))

    async def runs(self, query: LiteralString, **params: object) -> AsyncGenerator[list[TupleRow]]:
        """All of a query's rows, however many, in runs between which other tasks get to work.

        In a transaction, close it before an error leaves, or the rollback waits for the connection.
        """
        found, more = await self.page(query, 10_000, RUN_BYTES, **params)
        if not more:
            yield found
            return
        async with aclosing(self._long_read(query, {"space": self.name, **params})) as runs:
            async for run in runs:
                yield run

    async def _long_read(
        self, query: LiteralString, params: dict[str, object]
    ) -> AsyncGenerator[list[TupleRow]]:
        async with (
            self.database.long_reads,
            self.database.connection() as connection,
            aclosing(_stream(connection, query, params)) as runs,
        ):
            async for run in runs:
                yield run


class Transaction(Space):
    def __init__(
        self,
        database: Database,
        name: str,
        connection: Connection,
        seq: int,
        watermarked: bool,
        now: datetime,
        clock_was_fast: bool,
        start: str,
    ) -> None:
        super().__init__(database, name)
        self.seq = seq
        self.watermarked = watermarked
        self.clock_was_fast = clock_was_fast
        self._started = now.astimezone(UTC), time.monotonic()
        self.start = start  # of Postgres
        self._connection = connection
        self._unsent: dict[LiteralString, dict[str, object]] = {}

    def now(self) -> datetime:
        """By Postgres's clock, which all resolvers share."""
        return self._started[0] + timedelta(seconds=time.monotonic() - self._started[1])

    async def rows(self, query: LiteralString, **params: object) -> list[TupleRow]:
        await self.send()
        return await _fetch(self._connection, query, {"space": self.name, **params})

    async def change(self, statement: LiteralString, **params: object) -> None:
        """Run a statement before the next read or the commit, in one trip with the others that wait.

        They do not see each other's work, so no two may touch the same row.
        """
        if statement in self._unsent:
            await self.send()
        self._unsent[statement] = params

    async def send(self) -> int:
        """Run the statements that wait, and count the rows that the last one changed."""
        if not self._unsent:
            return 0
        unsent, self._unsent = self._unsent, {}
        params = {
            f"{number}_{name}": value
            for number, some in enumerate(unsent.values())
            for name, value in some.items()
        }
        cursor = await self._connection.execute(_as_one(tuple(unsent)), params | {"space": self.name})
        return cursor.rowcount

    def _long_read(self, query: LiteralString, params: dict[str, object]) -> AsyncGenerator[list[TupleRow]]:
        return _stream(self._connection, query, params)


# SQLSTATEs, by their start. Waiting can cure: a lost connection, a read-only standby, an idle transaction
# that was ended, a deadlock, a full disk, too many connections, a busy lock, a shutdown, an I/O error.
_PASSING = (
    "08",
    "25006",
    "25P03",
    "25P04",
    "40",
    "53000",
    "53100",
    "53300",
    "55P03",
    "57P",
    "58000",
    "58030",
)
_BAD_DATA = ("21", "22", "23", "54")
_QUOTES_NO_DATA = ("42", "53", "57", "58")
_UNDEFINED = (
    psycopg.errors.InvalidSchemaName,
    psycopg.errors.UndefinedTable,
    psycopg.errors.UndefinedColumn,
    psycopg.errors.UndefinedFunction,
)


async def _has_our_schema(connection: Connection) -> bool:
    try:
        return await _fetch(connection, f"SELECT {schema.NEWEST}", {}) == [(migrations.NAMES[-1],)]
    except psycopg.Error:
        return False


@cache
def _paged(query: LiteralString) -> LiteralString:
    # Postgres reads a WITH query only as far as it is asked to: here, to the first row that does not fit.
    return f"""
        WITH page AS MATERIALIZED (
            SELECT found.*, count(*) OVER earlier + 1 AS row_number,
                   count(*) OVER earlier + 1 >= %(limit)s
                       OR coalesce(sum(pg_column_size(found)) OVER earlier, 0) >= %(page_bytes)s AS left_out
            FROM ({query}) found WINDOW earlier AS (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))
        SELECT * FROM page LIMIT (SELECT row_number FROM page WHERE left_out LIMIT 1)"""


@cache
def _as_one(statements: tuple[str, ...]) -> bytes:
    *first, last = (re.sub(r"%\((?!space\))", f"%({number}_", one) for number, one in enumerate(statements))
    before = ", ".join(f"change{number} AS ({one})" for number, one in enumerate(first))
    return (f"WITH {before} {last}" if first else last).encode()


async def _fetch(connection: Connection, query: LiteralString, params: dict[str, object]) -> list[TupleRow]:
    cursor = await connection.execute(query, params)
    return await cursor.fetchall() if cursor.rownumber is not None else []


async def _stream(
    connection: Connection, query: LiteralString, params: dict[str, object]
) -> AsyncGenerator[list[TupleRow]]:
    run: list[TupleRow] = []
    size = 0
    rows = cast(AsyncGenerator[TupleRow], connection.cursor().stream(query, params, size=_CHUNK_ROWS))
    async with aclosing(rows):
        async for row in rows:
            run.append(row)
            size += sum(len(column) for column in row if isinstance(column, str))
            if size >= RUN_BYTES:
                yield run
                run, size = [], 0
                await asyncio.sleep(0.001)  # the next rows are here already, so nothing else would wait
    yield run


async def _configure(connection: Connection) -> None:
    [(pid,)] = await _fetch(connection, "SELECT pg_backend_pid()", {})
    if pid != connection.info.backend_pid:
        # A pooler stands between, and neither settings nor prepared statements would stay ours.
        connection.prepare_threshold = None
        return
    # Plans are kept, so one made while a table is small must still be right when it is large.
    connection.prepare_threshold = 0
    await connection.execute(
        """SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
           SET plan_cache_mode = force_generic_plan""",
        prepare=False,
    )
