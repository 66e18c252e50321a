"""What `factbus doctor` asks of Postgres."""

from typing import NamedTuple

from storage.database import connect_once
from storage.migrate import missing_migrations


class Health(NamedTuple):
    major_version: int
    missing_migrations: list[str]
    durable: bool  # whether a commit outlives a crash


def inspect(url: str) -> Health:
    with connect_once(url) as connection:
        durable = (
            "SELECT current_setting('fsync') <> 'off' AND current_setting('synchronous_commit') <> 'off'"
        )
        major = connection.info.server_version // 10_000
        return Health(
            major, missing_migrations(connection), connection.execute(durable).fetchone() == (True,)
        )
