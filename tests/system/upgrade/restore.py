"""Puts the fixture into empty servers, as if the released version had stopped there a moment ago."""

import json
from pathlib import Path

import psycopg

from memory.audiences import digest, handle_key

FIXTURE = Path(__file__).with_name("fixture")

# These run before any migration, so they name the released schema whatever came after it.
AS_IF_JUST_STOPPED = """
    -- Otherwise, as the fixture ages, changes and replies are trimmed and facts cool.
    UPDATE factbus.changes SET at = now();
    UPDATE factbus.replies SET at = now();
    UPDATE factbus.tiers SET used_at = now();
"""


def add_reply(stack, place, text, at):
    """One more assistant's turn in a direct chat, in the form of the released version's own."""
    id, chat = digest(text), handle_key(place.handle)
    message = {"channel": place.channel, "sender": place.sender, "text": text, "at": at, "role": "assistant"}
    body = {"id": id, "status": "no_facts", "message": message, "agent": "bridge"}
    row = (id, chat, chat, json.dumps(body))
    stack.sql("INSERT INTO factbus.messages VALUES ('default', %s, %s, %s, 'no_facts', %s)", *row)


def restore(stack):
    with psycopg.connect(stack.database_url) as connection:
        connection.execute((FIXTURE / "postgres.sql").read_bytes())
    stack.sql(AS_IF_JUST_STOPPED)
    for line in (FIXTURE / "redis.jsonl").read_bytes().splitlines():
        stack.redis.execute_command(*json.loads(line))
