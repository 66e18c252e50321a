"""The audit log."""

from collections.abc import Iterable
from typing import LiteralString

import msgspec

from factbus.operations import AuditEntry, AuditQuery
from memory.records import Audited
from memory.slots import name_key
from storage.database import Space, Transaction, as_json


async def add(transaction: Transaction, records: Iterable[Audited]) -> int:
    rows = [
        {"at": r.entry.at, "id": r.id, "agent": r.entry.agent, "action": r.entry.action, "about": r.about}
        | {"category": _key(r.entry.category), "key": _key(r.entry.key), "body": r}
        for r in records
    ]
    added = await transaction.rows(
        """INSERT INTO factbus.audit
           SELECT %(space)s, * FROM json_to_recordset(%(rows)s::json) AS (
               at timestamptz, id text, agent text, action text, category text, key text, about text[], body json)
           ON CONFLICT DO NOTHING RETURNING 1""",
        rows=as_json(rows),
    )
    return len(added)


async def read(space: Space, query: AuditQuery) -> list[AuditEntry]:
    by_key: LiteralString = "AND key = %(key)s" if query.key else ""
    # Spelled out, so that the kept plan can use the index.
    rare: LiteralString = (
        "AND action = 'conflict_resolution'" if query.action == "conflict_resolution" else ""
    )
    found = await space.rows(
        f"""SELECT body::text FROM factbus.audit
            WHERE space = %(space)s {by_key} {rare}
              AND at >= coalesce(%(since)s::timestamptz, '-infinity')
              AND at < coalesce(%(until)s::timestamptz, 'infinity')
              AND (%(category)s::text IS NULL OR category = %(category)s)
              AND (%(agent)s::text IS NULL OR agent = %(agent)s)
              AND (%(action)s::text IS NULL OR action = %(action)s)
            ORDER BY at DESC LIMIT %(limit)s""",
        **msgspec.structs.asdict(query) | {"category": _key(query.category), "key": _key(query.key)},
    )
    return [msgspec.json.decode(body, type=Audited).entry for (body,) in found]


def _key(name: str | None) -> str | None:
    return name and name_key(name)
