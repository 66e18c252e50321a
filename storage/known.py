"""The keys that an audience already has, for a model to reuse."""

from collections import defaultdict
from collections.abc import Collection
from typing import LiteralString

from memory.drafts import NOTE, KnownKey
from memory.slots import name_key
from storage.database import Space
from storage.params import as_array
from storage.rows import decode_state

MOST = 100
MAX_STEMS = 200

_KEYED: LiteralString = """own IS TRUE AND shown AND substr(topic, 25, 24) <> %(note)s
    AND (expires_at IS NULL OR expires_at > now())"""


async def newest(space: Space, audiences: Collection[str]) -> dict[str, list[KnownKey]]:
    found = await space.rows(
        f"""SELECT wanted, state::text FROM unnest(%(audiences)s::text[]) wanted, LATERAL (
                SELECT state FROM factbus.facts WHERE space = %(space)s AND audience = wanted AND {_KEYED}
                ORDER BY seq DESC LIMIT {MOST}) f""",
        audiences=as_array(audiences),
        note=name_key(NOTE),
    )
    keys = defaultdict(list)
    for audience, state in found:
        keys[audience].append(_known(state))
    return keys


async def matching(space: Space, audience: str, stems: Collection[str]) -> list[KnownKey]:
    """Of those past the newest, the ones whose names hold most of these stems, which are letters and digits."""
    found = await space.rows(
        f"""WITH older AS MATERIALIZED (
                SELECT state, seq, lower(concat(state #>> '{{fact,category}}', ' ', state #>> '{{fact,key}}')) AS name
                FROM factbus.facts WHERE space = %(space)s AND audience = %(audience)s AND {_KEYED}
                ORDER BY seq DESC OFFSET {MOST})
            SELECT state::text FROM older WHERE name ~ %(pattern)s
            ORDER BY regexp_count(name, %(pattern)s) DESC, seq DESC LIMIT {MOST}""",
        audience=audience,
        note=name_key(NOTE),
        pattern="|".join(sorted(stems)[:MAX_STEMS]),
    )
    return [_known(state) for (state,) in found]


def _known(state: str) -> KnownKey:
    fact = decode_state(state).fact
    return KnownKey(fact.bare_category, fact.key, fact.value, fact.kind, fact.about)
