"""The rows of the views, as the resolver reads and writes them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, LiteralString

import msgspec

from memory.fold import State, words
from memory.slots import Slot, Subject, as_text
from memory.views import Position, Row, Views
from storage.database import Database, Space, Transaction, as_array, as_json

COLUMNS: LiteralString = "reader, topic, state::text, live, shown, seq"
decode_state = msgspec.json.Decoder(State).decode


def decode(found: Iterable[tuple[Any, ...]]) -> list[Row]:
    return [Row(reader, topic, decode_state(state), *rest) for reader, topic, state, *rest in found]


async def load(space: Space, positions: Iterable[Position]) -> list[Row]:
    found = await space.rows(
        f"""SELECT f.* FROM json_array_elements(%(positions)s::json) p, LATERAL (
                SELECT {COLUMNS} FROM factbus.facts
                WHERE space = %(space)s AND reader = p->>0 AND topic = p->>1 OFFSET 0) f""",
        positions=as_json(list(positions)),
    )
    return decode(found)


async def positions(space: Space, readers: list[str]) -> dict[str, list[str]]:
    """Each topic in these readers' views, with those of them that have it."""
    found = await space.rows(
        """SELECT topic, array_agg(DISTINCT reader) FROM factbus.facts
           WHERE space = %(space)s AND reader = ANY (%(readers)s) GROUP BY topic""",
        readers=readers,
    )
    return dict(found)


async def lapsed(database: Database, now: datetime, limit: int) -> list[tuple[str, Slot]]:
    """The space and slot of facts that have expired without their readers being told."""
    found = await database.rows(
        """SELECT space, reader, topic FROM factbus.facts
           WHERE own AND live AND expires_at <= %(now)s ORDER BY expires_at LIMIT %(limit)s""",
        now=now,
        limit=limit,
    )
    return [(space, Slot(reader, topic)) for space, reader, topic in found]


async def save(transaction: Transaction, views: Views) -> None:
    """Write the edited rows, and keep the tiers and vectors beside them in step."""
    written, removed, tiers, untiered, unembedded = [], [], [], [], []
    for (position, slot_id), old in views.stored.items():
        new = views.rows[position].get(slot_id)
        if new:
            written.append(_columns(new))
        elif old:
            removed.append((*position, slot_id))
        live = new if new and new.own and new.live else None
        if live and not live.state.pinned:
            tiers.append(
                {"slot": slot_id, "audience": live.reader, "topic": live.topic, "tier": live.state.fact.tier}
            )
        if old and old.own and old.live:
            if not live or live.state.pinned:
                untiered.append(slot_id)
            if not live or words(live.state.fact) != words(old.state.fact):
                unembedded.append(slot_id)
    if removed or untiered or unembedded:
        await transaction.rows(
            _REMOVE, removed=as_json(removed), untiered=as_array(untiered), unembedded=as_array(unembedded)
        )
    if written:
        await transaction.rows(_WRITE, written=as_json(written), tiers=as_json(tiers))


def _columns(row: Row) -> dict[str, object]:
    fact = row.state.fact
    edge = row.shown and row.state.relates
    return {
        "reader": row.reader,
        "topic": row.topic,
        "slot": fact.slot,
        "id": fact.id,
        "own": row.own,
        "live": row.live,
        "shown": row.shown,
        "seq": row.seq,
        "expires_at": fact.expires_at,
        "object": Subject(as_text(fact.value)).key if edge else None,
        "state": row.state,
    }


_REMOVE: LiteralString = """
    WITH tiers AS (
        DELETE FROM factbus.tiers
        WHERE space = %(space)s AND slot = ANY (%(untiered)s::text[])),
    vectors AS (
        DELETE FROM factbus.vectors
        WHERE space = %(space)s AND slot = ANY (%(unembedded)s::text[]))
    DELETE FROM factbus.facts WHERE ctid = ANY (ARRAY(
        SELECT f.ctid FROM json_array_elements(%(removed)s::json) r, LATERAL (
            SELECT ctid FROM factbus.facts
            WHERE space = %(space)s AND reader = r->>0 AND topic = r->>1 AND slot = r->>2 OFFSET 0) f))"""

_WRITE: LiteralString = """
    WITH tiers AS (
        INSERT INTO factbus.tiers AS t
        SELECT %(space)s, *, now() FROM json_to_recordset(%(tiers)s::json)
            AS (slot text, audience text, topic text, tier text)
        ON CONFLICT (space, slot) DO UPDATE
        SET tier = excluded.tier, used_at = CASE excluded.tier WHEN 'hot' THEN now() ELSE t.used_at END)
    INSERT INTO factbus.facts
    SELECT %(space)s, * FROM json_to_recordset(%(written)s::json) AS (
        reader text, topic text, slot text, id text, own boolean, live boolean, shown boolean,
        seq bigint, expires_at timestamptz, object text, state json)
    ON CONFLICT (space, reader, topic, slot) DO UPDATE
    SET id = excluded.id, live = excluded.live, shown = excluded.shown, seq = excluded.seq,
        expires_at = excluded.expires_at, object = excluded.object, state = excluded.state"""
