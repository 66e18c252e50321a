"""Puts the fixture into empty servers, as if the released version had stopped there a moment ago."""

import json
from pathlib import Path

import psycopg

FIXTURE = Path(__file__).with_name("fixture")

# These run before any migration, so they name the released schema whatever came after it.
AS_IF_JUST_STOPPED = """
    -- Otherwise, as the fixture ages, changes and replies are trimmed and facts cool.
    UPDATE factbus.changes SET at = now();
    UPDATE factbus.replies SET at = now();
    UPDATE factbus.tiers SET used_at = now();
"""


def restore(stack):
    with psycopg.connect(stack.database_url) as connection:
        connection.execute((FIXTURE / "postgres.sql").read_bytes())
    stack.sql(AS_IF_JUST_STOPPED)
    for line in (FIXTURE / "redis.jsonl").read_bytes().splitlines():
        stack.redis.execute_command(*json.loads(line))
