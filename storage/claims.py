"""Claims, filed by home and topic."""

from collections.abc import Iterable

import msgspec

from memory.audiences import place_keys
from memory.claims import Claim
from storage.database import Space, Transaction
from storage.params import as_columns, as_json

_decode = msgspec.json.Decoder(Claim).decode


async def add(transaction: Transaction, claims: Iterable[Claim]) -> None:
    rows = [
        (claim.home, claim.topic, claim.id, *place_keys(claim.place), claim.asker, as_json(claim))
        for claim in claims
    ]
    await transaction.change(
        """INSERT INTO factbus.claims
           SELECT %(space)s, * FROM unnest(%(home)s::text[], %(topic)s::text[], %(id)s::text[],
                                           %(speaker)s::text[], %(chat)s::text[], %(asker)s::text[], %(body)s::json[])
           ON CONFLICT DO NOTHING""",
        **as_columns("home topic id speaker chat asker body", rows),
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
