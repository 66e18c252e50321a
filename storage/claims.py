"""Claims, filed by home and topic."""

from collections.abc import AsyncIterator, Collection, Iterable

import msgspec

from memory.audiences import chat_key, place_keys
from memory.claims import Claim
from memory.messages import StoredMessage
from storage.database import Space, Transaction
from storage.params import as_array, as_columns, as_json

_decode = msgspec.json.Decoder(Claim).decode


async def add(transaction: Transaction, claims: Iterable[Claim]) -> None:
    rows = [
        (
            claim.home,
            claim.topic,
            claim.id,
            *place_keys(claim.place),
            claim.asker,
            as_json(claim),
            " ".join(claim.borrowed),
        )
        for claim in claims
    ]
    await transaction.change(
        """INSERT INTO factbus.claims
           SELECT %(space)s, home, topic, id, speaker, chat, asker, body, string_to_array(nullif(borrowed, ''), ' ')
           FROM unnest(%(home)s::text[], %(topic)s::text[], %(id)s::text[], %(speaker)s::text[], %(chat)s::text[],
                       %(asker)s::text[], %(body)s::json[], %(borrowed)s::text[])
               AS new (home, topic, id, speaker, chat, asker, body, borrowed)
           ON CONFLICT DO NOTHING""",
        **as_columns("home topic id speaker chat asker body borrowed", rows),
    )


async def load(space: Space, filed: Iterable[tuple[str, str]]) -> list[Claim]:
    """The claims under each home and topic, or topic prefix."""
    found = await space.rows(
        """SELECT c.body::text FROM json_array_elements(%(filed)s::json) f, LATERAL (
               SELECT body FROM factbus.claims
               WHERE space = %(space)s AND home = f->>0 AND topic >= f->>1 AND topic < (f->>1) || '~'
               OFFSET 0) c""",
        filed=as_json(list(filed)),
    )
    return [_decode(body) for (body,) in found]


async def in_order(space: Space, homes: list[str], prefix: str) -> AsyncIterator[list[Claim]]:
    """The claims under a topic prefix, in runs: by topic, and then in the fold's order."""
    async for run in space.runs(
        """SELECT body::text FROM (
               SELECT c.body FROM unnest(%(homes)s::text[]) h, LATERAL (
                   SELECT topic, id, body FROM factbus.claims
                   WHERE space = %(space)s AND home = h AND topic >= %(prefix)s AND topic < %(prefix)s || '~'
                   OFFSET 0) c,
                   json_to_record(c.body) AS said (at timestamptz, rank text)
               ORDER BY topic, at, coalesce(rank, '') COLLATE "C", id OFFSET 0) sorted""",
        homes=homes,
        prefix=prefix,
    ):
        yield [_decode(body) for (body,) in run]


async def remove(transaction: Transaction, claims: Iterable[Claim]) -> None:
    await transaction.rows(
        """DELETE FROM factbus.claims WHERE ctid = ANY (ARRAY(
               SELECT c.ctid FROM json_array_elements(%(filed)s::json) f, LATERAL (
                   SELECT ctid FROM factbus.claims
                   WHERE space = %(space)s AND home = f->>0 AND topic = f->>1 AND id = f->>2 OFFSET 0) c))""",
        filed=as_json([(claim.home, claim.topic, claim.id) for claim in claims]),
    )


async def in_groups(space: Space, speakers: list[str], name_key: str) -> list[Claim]:
    """What these speakers have claimed in any group, under keys of this name."""
    found = await space.rows(
        """SELECT body::text FROM factbus.claims
           WHERE speaker = ANY (%(speakers)s) AND space = %(space)s AND speaker <> home AND home <> 'fleet'
             AND substr(topic, 25, 24) = %(name_key)s""",
        speakers=speakers,
        name_key=name_key,
    )
    return [_decode(body) for (body,) in found]


async def of_messages(space: Space, stored: Iterable[StoredMessage]) -> list[Claim]:
    """The claims that these messages made, and that still stand."""
    filed = [(chat_key(one.message.place), *claim) for one in stored if one.message for claim in one.claims]
    if not filed:
        return []
    found = await space.rows(
        """SELECT c.body::text FROM json_array_elements(%(filed)s::json) f, LATERAL (
               SELECT body FROM factbus.claims
               WHERE space = %(space)s AND home = f->>0 AND topic = f->>1 AND id = f->>2 OFFSET 0) c""",
        filed=as_json(filed),
    )
    return [_decode(body) for (body,) in found]


async def borrowers(space: Space, sources: Collection[str]) -> list[str]:
    """The receipts of the messages whose claims have words from these turns or facts."""
    found = await space.rows(
        """SELECT DISTINCT body->>'receipt' FROM factbus.claims
           WHERE borrowed && %(sources)s::text[] AND space = %(space)s""",
        sources=as_array(sources),
    )
    return [receipt for (receipt,) in found]


async def page(space: Space, after: list[str], limit: int) -> list[Claim]:
    """All of a space's claims, past a home, topic and id."""
    found = await space.rows(
        """SELECT body::text FROM factbus.claims
           WHERE space = %(space)s AND (home, topic, id) > (%(home)s, %(topic)s, %(id)s)
           ORDER BY home, topic, id LIMIT %(limit)s""",
        limit=limit,
        **dict(zip(("home", "topic", "id"), after or ["", "", ""], strict=True)),
    )
    return [_decode(body) for (body,) in found]
