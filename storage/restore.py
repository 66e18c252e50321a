"""Notices that the database was restored from a backup."""

import psycopg
from psycopg.rows import TupleRow

# A restored database would give out numbers that subscribers have already seen for other changes.
# The time in microseconds is past them all, so every subscriber is told to reload.
_AFTER_RESTORE = """
    WITH restored AS (
        UPDATE factbus.origin SET id = this_copy.id FROM factbus.this_copy WHERE origin.id <> this_copy.id
        RETURNING (extract(epoch FROM now()) * 1e6)::bigint AS seq)
    UPDATE factbus.spaces SET seq = restored.seq, trimmed = restored.seq, regrouped = restored.seq
    FROM restored"""


def notice_dump(connection: psycopg.Connection[TupleRow]) -> None:
    connection.execute(_AFTER_RESTORE)
