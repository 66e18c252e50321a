"""The audit log."""

from collections.abc import Iterable
from datetime import datetime
from typing import LiteralString

import msgspec

from factbus.operations import AuditEntry, AuditQuery
from memory.records import Audited
from memory.slots import name_key
from runtime.pacing import politely
from runtime.pages import Page
from storage.database import Space, Transaction
from storage.params import as_columns, as_json


async def add(transaction: Transaction, records: Iterable[Audited]) -> None:
    rows = []
    for record in records:
        entry, erasure_keys = record.entry, " ".join({*record.erasure_keys})
        names = _key(entry.category), _key(entry.key)
        rows.append((entry.at, record.id, entry.agent, entry.action, *names, erasure_keys, as_json(record)))
    await transaction.change(
        """INSERT INTO factbus.audit
           SELECT %(space)s, at, id, agent, action, category, key, string_to_array(erasure_keys, ' '), body
           FROM unnest(%(at)s::timestamptz[], %(id)s::text[], %(agent)s::text[], %(action)s::text[],
                       %(category)s::text[], %(key)s::text[], %(erasure_keys)s::text[], %(body)s::json[])
               AS new (at, id, agent, action, category, key, erasure_keys, body)
           ON CONFLICT DO NOTHING""",
        **as_columns("at id agent action category key erasure_keys body", rows),
    )


async def read(space: Space, query: AuditQuery) -> Page[AuditEntry]:
    by_key: LiteralString = "AND key = %(key)s" if query.key else ""
    # Spelled out, so that the kept plan can use the index.
    rare: LiteralString = (
        "AND action = 'conflict_resolution'" if query.action == "conflict_resolution" else ""
    )
    found, more = await space.page(
        f"""SELECT body::text FROM factbus.audit
            WHERE space = %(space)s {by_key} {rare}
              AND at >= coalesce(%(since)s::timestamptz, '-infinity')
              AND at < coalesce(%(until)s::timestamptz, 'infinity')
              AND (%(category)s::text IS NULL OR category = %(category)s)
              AND (%(agent)s::text IS NULL OR agent = %(agent)s)
              AND (%(action)s::text IS NULL OR action = %(action)s)
            ORDER BY at DESC LIMIT %(limit)s""",
        query.limit,
        category=_key(query.category),
        key=_key(query.key),
        agent=query.agent,
        action=query.action,
        since=query.since,
        until=query.until,
    )
    return Page([msgspec.json.decode(body, type=Audited).entry async for (body,) in politely(found)], more)


async def of_key(space: Space, category: str, key: str, since: datetime) -> list[Audited]:
    found = await space.rows(
        """SELECT body::text FROM factbus.audit
           WHERE key = %(key)s AND space = %(space)s AND at >= %(since)s AND category = %(category)s""",
        category=_key(category),
        key=_key(key),
        since=since,
    )
    return [msgspec.json.decode(body, type=Audited) for (body,) in found]


async def rewrite(transaction: Transaction, records: list[Audited]) -> None:
    if records:
        await transaction.rows(
            """INSERT INTO factbus.audit (space, agent, action, erasure_keys, at, id, body)
               SELECT %(space)s, '', '', '{}', * FROM unnest(%(at)s::timestamptz[], %(id)s::text[], %(body)s::json[])
               ON CONFLICT (space, at, id) DO UPDATE SET body = excluded.body""",
            **as_columns("at id body", [(one.entry.at, one.id, as_json(one)) for one in records]),
        )


def _key(name: str | None) -> str | None:
    return name and name_key(name)
