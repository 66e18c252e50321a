"""Claims, filed by home and topic."""

from collections.abc import Iterable

import msgspec

from memory.audiences import chat_key, handle_key
from memory.claims import Claim
from storage.database import Space, Transaction, as_json

_decode = msgspec.json.Decoder(Claim).decode


async def add(transaction: Transaction, claims: Iterable[Claim]) -> int:
    """The number that were not there yet."""
    rows = []
    for claim in claims:
        keys = (
            {"speaker": handle_key(claim.place.handle), "chat": chat_key(claim.place)} if claim.place else {}
        )
        rows.append({"home": claim.home, "topic": claim.topic, "id": claim.id, "body": claim, **keys})
    [(added,)] = await transaction.rows(
        """WITH added AS (
               INSERT INTO factbus.claims
               SELECT %(space)s, * FROM json_to_recordset(%(rows)s::json)
                   AS (home text, topic text, id text, speaker text, chat text, body json)
               ON CONFLICT DO NOTHING RETURNING 1)
           SELECT count(*) FROM added""",
        rows=as_json(rows),
    )
    return int(added)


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


async def topics(space: Space, homes: list[str], prefix: str = "") -> list[str]:
    found = await space.rows(
        """SELECT DISTINCT topic FROM factbus.claims
           WHERE space = %(space)s AND home = ANY (%(homes)s) AND topic >= %(prefix)s AND topic < %(prefix)s || '~'""",
        homes=homes,
        prefix=prefix,
    )
    return [topic for (topic,) in found]


async def remove(transaction: Transaction, filed: Iterable[tuple[str, str, str]]) -> None:
    """Remove the claims with each home, topic and id. An empty id stands for all."""
    await transaction.rows(
        """DELETE FROM factbus.claims WHERE ctid = ANY (ARRAY(
               SELECT c.ctid FROM json_array_elements(%(filed)s::json) f, LATERAL (
                   SELECT ctid FROM factbus.claims
                   WHERE space = %(space)s AND home = f->>0 AND topic = f->>1
                     AND id >= f->>2 AND id < (f->>2) || '~' OFFSET 0) c))""",
        filed=as_json(list(filed)),
    )
