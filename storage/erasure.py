"""Removing what a person, a group or a space said from every table."""

from typing import LiteralString

import msgspec

from factbus.models import Place
from factbus.operations import Erased
from memory.audiences import SPACE
from memory.changes import blanked
from memory.messages import erased
from storage import changes
from storage.database import Transaction

_TOMBSTONE: LiteralString = """
    UPDATE factbus.messages SET speaker = NULL, chat = NULL, at = NULL, future_at = NULL, keywords = NULL,
        status = %(status)s,
        body = json_build_object('id', id, 'status', %(status)s::text, 'reason', %(reason)s::text)"""
_RECEIPT = {"status": erased("").status, "reason": erased("").reason}


async def remove_messages(transaction: Transaction, keys: list[str]) -> list[str]:
    found = await transaction.rows(
        f"""WITH erased AS ({_TOMBSTONE} WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM factbus.messages WHERE speaker = ANY (%(keys)s) AND space = %(space)s UNION
                SELECT ctid FROM factbus.messages
                WHERE chat = ANY (%(keys)s) AND space = %(space)s AND chat <> speaker))
                RETURNING id),
            vectors AS (DELETE FROM factbus.vectors WHERE space = %(space)s AND slot = ANY (ARRAY(TABLE erased)))
            TABLE erased""",
        keys=keys,
        **_RECEIPT,
    )
    return [receipt for (receipt,) in found]


async def remove_claims(transaction: Transaction, keys: list[str]) -> list[tuple[Place | None, str, str]]:
    """Returns, for each claim, a place in its audience, its topic and its id."""
    found = await transaction.rows(
        """DELETE FROM factbus.claims WHERE ctid = ANY (ARRAY(
               SELECT ctid FROM factbus.claims WHERE space = %(space)s AND home = ANY (%(keys)s) UNION
               SELECT ctid FROM factbus.claims
               WHERE speaker = ANY (%(keys)s) AND space = %(space)s AND speaker <> home UNION
               SELECT ctid FROM factbus.claims WHERE asker = ANY (%(keys)s) AND space = %(space)s UNION
               SELECT ctid FROM factbus.claims WHERE chat = ANY (%(keys)s) AND space = %(space)s AND chat <> home))
           RETURNING CASE WHEN home <> 'fleet' THEN (body->'place')::text END, topic, id""",
        keys=keys,
    )
    return [(place and msgspec.json.decode(place, type=Place), topic, id) for place, topic, id in found]


async def blank_changes(transaction: Transaction, keys: list[str]) -> None:
    """Turn each change into a wordless retraction, which keeps a late subscriber's view right."""
    after = 0
    while page := changes.decode(
        await transaction.rows(
            """SELECT route::text, body::text FROM factbus.changes
               WHERE space = %(space)s AND seq > %(after)s AND erasure_keys && %(keys)s::text[]
               ORDER BY seq LIMIT 1000""",
            after=after,
            keys=keys,
        )
    ):
        await changes.rewrite(transaction, [blanked(change) for change in page])
        after = page[-1].route.seq


async def remove_records(transaction: Transaction, keys: list[str]) -> None:
    """A reply keeps its key, so that a retried command is refused instead of run again."""
    await transaction.rows(
        """WITH audit AS (
               DELETE FROM factbus.audit WHERE space = %(space)s AND (%(all)s OR erasure_keys && %(keys)s::text[])),
           hidden AS (
               DELETE FROM factbus.hidden WHERE space = %(space)s AND (%(all)s OR erasure_keys && %(keys)s::text[])),
           words AS (
               DELETE FROM factbus.removed_words
               WHERE space = %(space)s AND (%(all)s OR erasure_keys && %(keys)s::text[])),
           inbox AS (
               DELETE FROM factbus.inbox WHERE space = %(space)s AND (%(all)s OR erasure_keys && %(keys)s::text[]))
           UPDATE factbus.replies SET erasure_keys = '{}', body = json_build_object(
               'key', key, 'fingerprint', '', 'seq', 0, 'error', json_build_array('conflict', 'it was erased'))
           WHERE space = %(space)s AND (%(all)s OR erasure_keys && %(keys)s::text[])""",
        keys=keys,
        all=SPACE in keys,
    )


async def remove_space(transaction: Transaction, seq: int) -> Erased:
    """Empty the space. Its agents and tokens stay, without their profiles."""
    await remove_records(transaction, [SPACE])
    [counts] = await transaction.rows(
        f"""WITH messages AS ({_TOMBSTONE} WHERE space = %(space)s AND speaker IS NOT NULL RETURNING 1),
            claims AS (DELETE FROM factbus.claims WHERE space = %(space)s RETURNING 1),
            facts AS (DELETE FROM factbus.facts WHERE space = %(space)s),
            tiers AS (DELETE FROM factbus.tiers WHERE space = %(space)s),
            vectors AS (DELETE FROM factbus.vectors WHERE space = %(space)s),
            changes AS (DELETE FROM factbus.changes WHERE space = %(space)s),
            handles AS (DELETE FROM factbus.handles WHERE space = %(space)s),
            zones AS (DELETE FROM factbus.zones WHERE space = %(space)s),
            agents AS (UPDATE factbus.agents SET profile = DEFAULT, version = DEFAULT WHERE space = %(space)s),
            log AS (UPDATE factbus.spaces SET trimmed = %(seq)s, regrouped = regrouped + 1 WHERE name = %(space)s)
            SELECT (SELECT count(*) FROM messages), (SELECT count(*) FROM claims)""",
        seq=seq,
        **_RECEIPT,
    )
    return Erased(*counts)
