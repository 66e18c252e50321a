"""Brings the schema up to date."""

from importlib.resources import files
from typing import Any

import psycopg

from factbus.errors import Conflict, Forbidden, Invalid
from storage.database import CONNECT, unavailable

_LOCK = int.from_bytes(b"factbus")

# A restored database would give out numbers that subscribers have already seen for other changes.
# The time in microseconds is past them all, so every subscriber is told to reload.
_AFTER_RESTORE = """
    WITH restored AS (
        UPDATE factbus.origin SET id = this_copy.id FROM factbus.this_copy WHERE origin.id <> this_copy.id
        RETURNING (extract(epoch FROM now()) * 1e6)::bigint AS seq)
    UPDATE factbus.spaces SET seq = restored.seq, trimmed = restored.seq, regrouped = restored.seq
    FROM restored"""


def migrate(url: str) -> list[str]:
    """Apply the migrations that are missing, and name them. Any number of processes may do so at once."""
    try:
        with _connect(url) as connection:
            applied = _apply(connection) if _missing(connection) else []
            connection.execute(_AFTER_RESTORE)
            return applied
    except psycopg.errors.InsufficientPrivilege as error:
        raise Forbidden(
            f"{error.diag.message_primary}: grant CREATE on the database, or on a schema `factbus`"
        ) from None
    except psycopg.OperationalError as error:
        raise unavailable(error) from None


def inspect(url: str) -> tuple[int, list[str], bool]:
    """The server's major version, the missing migrations, and whether a commit outlives a crash."""
    try:
        with _connect(url) as connection:
            durable = (
                "SELECT current_setting('fsync') <> 'off' AND current_setting('synchronous_commit') <> 'off'"
            )
            major = connection.info.server_version // 10_000
            return major, _missing(connection), connection.execute(durable).fetchone() == (True,)
    except psycopg.OperationalError as error:
        raise unavailable(error) from None


def _connect(url: str) -> psycopg.Connection[Any]:
    try:
        return psycopg.connect(url, prepare_threshold=None, **CONNECT)
    except psycopg.ProgrammingError:
        raise Invalid("DATABASE_URL is not a Postgres URL") from None


def _missing(connection: psycopg.Connection[Any]) -> list[str]:
    known = {file.name for file in files("migrations").iterdir() if file.name.endswith(".sql")}
    exists = "SELECT 1 FROM pg_tables WHERE schemaname = 'factbus' AND tablename = 'migrations'"
    if not connection.execute(exists).fetchone():
        return sorted(known)
    applied = {name for (name,) in connection.execute("SELECT name FROM factbus.migrations")}
    if newer := applied - known:
        raise Conflict(f"the database was migrated by a newer Factbus ({max(newer)}): upgrade this one")
    return sorted(known - applied)


def _apply(connection: psycopg.Connection[Any]) -> list[str]:
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise Invalid("the database's encoding must be UTF8")
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        # Looking first lets a role that may not create schemas use one that was made for it.
        if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'factbus'").fetchone():
            connection.execute("CREATE SCHEMA factbus")
        missing = _missing(connection)
        connection.execute("CREATE TABLE IF NOT EXISTS factbus.migrations (name text PRIMARY KEY)")
        for name in missing:
            connection.execute((files("migrations") / name).read_bytes())
            connection.execute("INSERT INTO factbus.migrations VALUES (%s)", [name])
    return missing
