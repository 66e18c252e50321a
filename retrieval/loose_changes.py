"""Changes too vague to replace a keyed fact, which its reader must see all the same."""

import re

from factbus.models import SPEAKER, Fact, normalise
from language.keywords import keywords
from retrieval.pool import Mask, Pool
from retrieval.updates import TELLS_OF_CHANGE

_OF_EVENTS = ("date", "time", "status")
_LEAVES = re.compile(r"\b(?:left|sold|quit|(?:moved|switched) from) (?:my |our |the )?(\w+)", re.I)
_CUES = keywords("left sold quit moved switched")


def with_loose_changes(pool: Pool, wanted: Mask, rows: list[int]) -> list[int]:
    """The ranked rows, led by what was said later and may have ended the first of them."""
    best = pool.fact(rows[0])
    if best.key in _OF_EVENTS:
        find = _of_event
    elif best.kind == "value" and best.bare_category == SPEAKER and isinstance(best.value, str):
        find = _of_value
    else:
        return rows
    changes = find(pool, wanted & (pool.column("at") > best.at.timestamp()), best)
    changes.sort(key=lambda row: (pool.fact(row).at, pool.fact(row).slot), reverse=True)
    return list(dict.fromkeys(changes + rows))


def _of_event(pool: Pool, later: Mask, fact: Fact) -> list[int]:
    """For the Acme meeting, "meeting cancelled"; for the report deadline, "the report was pushed"."""
    name = fact.bare_category.split()
    shorter = {name[0], name[-1]} if len(name) > 1 else set()
    categories = shorter | {fact.category.removesuffix(fact.bare_category) + word for word in shorter}
    rows = later & pool.mask(("category", normalise(category)) for category in categories)
    return [
        row
        for row in rows.nonzero()[0].tolist()
        if pool.fact(row).key in _OF_EVENTS and TELLS_OF_CHANGE.search(pool.item(row).words)
    ]


def _of_value(pool: Pool, later: Mask, fact: Fact) -> list[int]:
    """For "I drive a Subaru Outback", the same speaker's "I sold the Subaru"."""
    value = keywords(fact.value)
    rows = later & pool.mask(value) & pool.mask(_CUES)
    return [
        row
        for row in rows.nonzero()[0].tolist()
        if pool.fact(row).kind == "note"
        and pool.item(row).speaker == fact.speaker
        and value & keywords(" ".join(_LEAVES.findall(pool.item(row).words)))
    ]
