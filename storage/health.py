"""What `factbus doctor` asks of Postgres."""

from typing import NamedTuple

from storage.database import connect_once
from storage.migrate import missing_migrations


class Health(NamedTuple):
    major_version: int
    missing_migrations: list[str]
    durable: bool  # whether a commit outlives a crash
    read_only: bool


def inspect(url: str) -> Health:
    with connect_once(url) as connection:
        [(durable, read_only)] = connection.execute(
            """SELECT current_setting('fsync') <> 'off' AND current_setting('synchronous_commit') <> 'off',
                      current_setting('transaction_read_only') = 'on'"""
        )
        major = connection.info.server_version // 10_000
        return Health(major, missing_migrations(connection), durable, read_only)
