"""The rows of the views, as the resolver reads and writes them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, LiteralString

import msgspec

from memory.fold import State, words
from memory.slots import Slot, Subject, as_text
from memory.views import Position, Row, Views
from runtime.pacing import politely
from runtime.pages import Page
from storage.database import Database, Space, Transaction
from storage.params import as_array, as_columns, as_json

COLUMNS: LiteralString = "audience, topic, state::text, live, shown, seq"
decode_state = msgspec.json.Decoder(State).decode


def decode(found: Iterable[tuple[Any, ...]]) -> list[Row]:
    return [Row(audience, topic, decode_state(state), *rest) for audience, topic, state, *rest in found]


async def decode_page(page: Page[tuple[Any, ...]]) -> Page[Row]:
    return Page([row async for found in politely(page.items) for row in decode([found])], page.more)


async def load(space: Space, positions: Iterable[Position]) -> list[Row]:
    found = await space.rows(
        f"""SELECT f.* FROM unnest(%(audiences)s::text[], %(topics)s::text[]) AS p (its_audience, its_topic), LATERAL (
                SELECT {COLUMNS} FROM factbus.facts
                WHERE space = %(space)s AND audience = its_audience AND topic = its_topic OFFSET 0) f""",
        **as_columns("audiences topics", list(positions)),
    )
    return decode(found)


async def positions(space: Space, audiences: list[str]) -> dict[str, list[str]]:
    """Each topic in these audiences' views, with those of them that have it."""
    found = await space.rows(
        """SELECT topic, array_agg(DISTINCT audience) FROM factbus.facts
           WHERE space = %(space)s AND audience = ANY (%(audiences)s) GROUP BY topic""",
        audiences=audiences,
    )
    return dict(found)


async def lapsed(database: Database, now: datetime, limit: int) -> list[tuple[str, Slot]]:
    """The space and slot of facts that have expired without their audiences being told."""
    found = await database.rows(
        """SELECT space, audience, topic FROM factbus.facts
           WHERE own AND live AND expires_at <= %(now)s ORDER BY expires_at LIMIT %(limit)s""",
        now=now,
        limit=limit,
    )
    return [(space, Slot(audience, topic)) for space, audience, topic in found]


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
        if live:
            tiers.append((slot_id, live.audience, live.topic, live.state.fact.tier, live.state.pinned))
        if old and old.own and old.live:
            if not live:
                untiered.append(slot_id)
            if not live or words(live.state.fact) != words(old.state.fact):
                unembedded.append(slot_id)
    if untiered:
        await transaction.change(f"DELETE FROM factbus.tiers WHERE {_SLOTS}", slots=as_array(untiered))
    if unembedded:
        await transaction.change(f"DELETE FROM factbus.vectors WHERE {_SLOTS}", slots=as_array(unembedded))
    if removed:
        await transaction.change(_REMOVE, removed=as_json(removed))
    if tiers:
        await transaction.change(_WRITE_TIERS, **as_columns("slot audience topic tier pinned", tiers))
    if written:
        names = "audience topic slot id own live shown seq expires_at object state"
        await transaction.change(_WRITE, **as_columns(names, written))


def _columns(row: Row) -> tuple[object, ...]:
    fact = row.state.fact
    edge_to = Subject(as_text(fact.value)).key if row.shown and row.state.relates else None
    flags = row.own, row.live, row.shown
    return (
        row.audience,
        row.topic,
        fact.slot,
        fact.id,
        *flags,
        row.seq,
        fact.expires_at,
        edge_to,
        as_json(row.state),
    )


_SLOTS: LiteralString = "space = %(space)s AND slot = ANY (%(slots)s::text[])"

_REMOVE: LiteralString = """
    DELETE FROM factbus.facts WHERE ctid = ANY (ARRAY(
        SELECT f.ctid FROM json_array_elements(%(removed)s::json) r, LATERAL (
            SELECT ctid FROM factbus.facts
            WHERE space = %(space)s AND audience = r->>0 AND topic = r->>1 AND slot = r->>2 OFFSET 0) f))"""

_WRITE_TIERS: LiteralString = """
    INSERT INTO factbus.tiers AS t
    SELECT %(space)s, *, now()
    FROM unnest(%(slot)s::text[], %(audience)s::text[], %(topic)s::text[], %(tier)s::text[], %(pinned)s::boolean[])
    ON CONFLICT (space, slot) DO UPDATE
    SET tier = excluded.tier, pinned = excluded.pinned,
        used_at = CASE excluded.tier WHEN 'hot' THEN now() ELSE t.used_at END"""

_WRITE: LiteralString = """
    INSERT INTO factbus.facts
    SELECT %(space)s, * FROM unnest(
        %(audience)s::text[], %(topic)s::text[], %(slot)s::text[], %(id)s::text[],
        %(own)s::boolean[], %(live)s::boolean[], %(shown)s::boolean[], %(seq)s::bigint[],
        %(expires_at)s::timestamptz[], %(object)s::text[], %(state)s::json[])
    ON CONFLICT (space, audience, topic, slot) DO UPDATE
    SET id = excluded.id, live = excluded.live, shown = excluded.shown, seq = excluded.seq,
        expires_at = excluded.expires_at, object = excluded.object, state = excluded.state"""
