"""Brings the schema up to date."""

from typing import Any

import psycopg

import migrations
from factbus.errors import Conflict, Forbidden, Invalid
from storage.database import connect_once

_LOCK = int.from_bytes(b"factbus")


def migrate(url: str) -> list[str]:
    """Apply the migrations that are missing, and name them. Any number of processes may do so at once."""
    try:
        with connect_once(url) as connection:
            return _apply(connection) if missing_migrations(connection) else []
    except psycopg.errors.InsufficientPrivilege as error:
        raise Forbidden(
            f"{error.diag.message_primary}: grant CREATE on the database, or on a schema `factbus`"
        ) from None


def missing_migrations(connection: psycopg.Connection[Any]) -> list[str]:
    known = set(migrations.NAMES)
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
        missing = missing_migrations(connection)
        connection.execute("CREATE TABLE IF NOT EXISTS factbus.migrations (name text PRIMARY KEY)")
        if missing and missing != migrations.NAMES:
            # Waits for the writes under way. Later ones see the new version, and an older process stops.
            connection.execute("LOCK TABLE factbus.spaces IN EXCLUSIVE MODE")
        for name in missing:
            connection.execute(migrations.read(name))
            connection.execute("INSERT INTO factbus.migrations VALUES (%s)", [name])
    return missing
