"""The queries that find what an earlier release left in a form that this one no longer writes."""

import msgspec

from factbus.models import Place
from memory.audiences import place_keys
from memory.claims import Claim
from memory.echoes import REPLY_TIME
from memory.messages import StoredMessage
from memory.records import Audited
from storage.database import Transaction
from storage.params import as_json


async def places(transaction: Transaction) -> set[Place]:
    """Every place that a message or a claim came from."""
    found = await transaction.rows(
        """(SELECT DISTINCT ON (speaker, chat) json_build_object(
                'channel', body->'message'->'channel', 'sender', body->'message'->'sender',
                'group', body->'message'->'group')::text
            FROM factbus.messages WHERE space = %(space)s AND speaker IS NOT NULL)
           UNION ALL
           (SELECT DISTINCT ON (speaker, chat) (body->'place')::text
            FROM factbus.claims WHERE space = %(space)s AND speaker IS NOT NULL)"""
    )
    return {msgspec.json.decode(place, type=Place) for (place,) in found}


async def linked_persons(transaction: Transaction) -> list[list[str]]:
    found = await transaction.rows("SELECT DISTINCT person FROM factbus.handles WHERE space = %(space)s")
    return [person for (person,) in found]


async def said_at_place(transaction: Transaction, place: Place) -> tuple[list[StoredMessage], list[Claim]]:
    keys = dict(zip(("speaker", "chat"), place_keys(place), strict=True))
    stored = await transaction.rows(
        "SELECT body::text FROM factbus.messages WHERE speaker = %(speaker)s AND space = %(space)s AND chat = %(chat)s",
        **keys,
    )
    made = await transaction.rows(
        """SELECT body::text FROM factbus.claims WHERE space = %(space)s AND home = %(speaker)s AND chat = %(chat)s
           UNION ALL
           SELECT body::text FROM factbus.claims
           WHERE speaker = %(speaker)s AND space = %(space)s AND speaker <> home AND chat = %(chat)s""",
        **keys,
    )
    return (
        [msgspec.json.decode(body, type=StoredMessage) for (body,) in stored],
        [msgspec.json.decode(body, type=Claim) for (body,) in made],
    )


async def add_spellings(transaction: Transaction, keys: dict[str, str]) -> None:
    if keys:
        await transaction.rows(
            """INSERT INTO factbus.spellings SELECT %(space)s, * FROM json_each_text(%(keys)s::json)
               ON CONFLICT DO NOTHING""",
            keys=as_json(keys),
        )


async def replace_keys(transaction: Transaction) -> None:
    """Make whatever names the key of another spelling name the usual one."""
    keys = dict[str, str](
        await transaction.rows("SELECT key, usual_key FROM factbus.spellings WHERE space = %(space)s")
    )
    if not keys:
        return
    renames = as_json(keys)
    for table, column in (("changes", "route"), ("audit", "body"), ("inbox", "body"), ("replies", "body")):
        await transaction.rows(
            f"""UPDATE factbus.{table} SET (erasure_keys, {column}) = (
                    SELECT keys, regexp_replace(
                        {column}::text, '(.*)"about":\\[[^]]*]', '\\1"about":' || to_json(keys))::json
                    FROM (SELECT array_agg(coalesce(%(renames)s::jsonb->>key, key) ORDER BY place) AS keys
                          FROM unnest(erasure_keys) WITH ORDINALITY AS old (key, place)) renamed)
                WHERE space = %(space)s AND erasure_keys && %(old)s::text[]""",
            renames=renames,
            old=list(keys),
        )
    await transaction.rows(
        """WITH claims AS (
               UPDATE factbus.claims SET asker = %(renames)s::jsonb->>asker,
                   body = replace(body::text, asker, %(renames)s::jsonb->>asker)::json
               WHERE space = %(space)s AND asker = ANY (%(old)s::text[]))
           INSERT INTO factbus.watermarks AS w
           SELECT %(space)s, (%(renames)s::jsonb->>split_part(key, ':', 1)) || substr(key, 26), max(at)
           FROM factbus.watermarks WHERE space = %(space)s AND split_part(key, ':', 1) = ANY (%(old)s::text[])
             AND key LIKE '%%:%%'
           GROUP BY 2 ON CONFLICT (space, key) DO UPDATE SET at = greatest(w.at, excluded.at)""",
        renames=renames,
        old=list(keys),
    )


async def forgotten_messages(transaction: Transaction) -> list[StoredMessage]:
    """The messages that still have the words of a claim that was forgotten."""
    found = await transaction.rows(
        """SELECT body::text FROM factbus.messages m
           WHERE space = %(space)s AND body->'message'->>'text' <> ''
             AND (body->>'reason' = 'said before it was forgotten' OR EXISTS (
                 SELECT FROM json_array_elements(body->'claims') made WHERE NOT EXISTS (
                     SELECT FROM factbus.claims
                     WHERE space = m.space AND home = m.chat AND topic = made->>0 AND id = made->>1 OFFSET 0)))"""
    )
    return [msgspec.json.decode(body, type=StoredMessage) for (body,) in found]


async def removed_facts(transaction: Transaction) -> set[str]:
    """The ids of the facts that the change log tells of, and whose claims are gone."""
    found = await transaction.rows(
        """SELECT fact FROM factbus.changes WHERE space = %(space)s AND fact IS NOT NULL
           EXCEPT SELECT id FROM factbus.claims WHERE space = %(space)s"""
    )
    return {fact for (fact,) in found}


async def replies_to_revised(transaction: Transaction) -> list[str]:
    """The receipts of the assistant's turns that closely follow a message that was later edited or deleted."""
    found = await transaction.rows(
        """SELECT DISTINCT reply.id FROM factbus.messages m JOIN factbus.messages reply
               ON (reply.chat, reply.space) = (m.chat, m.space) AND reply.at BETWEEN m.at AND m.at + %(soon)s
           WHERE m.space = %(space)s AND NOT m.assistant AND reply.assistant
             AND (m.body->'message'->>'deleted' = 'true' OR m.body->'message'->>'edited_at' IS NOT NULL)""",
        soon=REPLY_TIME,
    )
    return [receipt for (receipt,) in found]


async def blank_forgotten_audit(transaction: Transaction) -> list[Audited]:
    """Take the values out of the audit entries that came before a `forget` of their key. Returns those as they were."""
    found = await transaction.rows(
        """WITH forgotten AS (
               SELECT DISTINCT a.at, a.id, a.body::text FROM factbus.audit a, (
                   SELECT key, category, erasure_keys, body->'entry'->>'audience' AS audience, max(at) AS at
                   FROM factbus.audit WHERE space = %(space)s AND action = 'forget' GROUP BY 1, 2, 3, 4) forget
               WHERE a.key = forget.key AND a.space = %(space)s AND a.at < forget.at AND a.category = forget.category
                 AND a.body->'entry'->>'audience' = forget.audience
                 AND (forget.audience = 'fleet' OR a.erasure_keys && forget.erasure_keys))
           UPDATE factbus.audit a
           SET body = jsonb_set(jsonb_set(a.body::jsonb, '{entry,old_value}', 'null'), '{entry,new_value}', 'null')
           FROM forgotten WHERE (a.space, a.at, a.id) = (%(space)s, forgotten.at, forgotten.id)
           RETURNING forgotten.body"""
    )
    return [msgspec.json.decode(body, type=Audited) for (body,) in found]
