"""Compares what a fault run left with the right answer. Each check yields its problems."""

from collections import Counter
from datetime import UTC, datetime
from itertools import pairwise, product

from memory.audiences import EVERYONE, SPACE, Viewpoint, agent_key
from tests.system.chaos.agents import READER
from tests.system.chaos.world import FAST, SLOW, SPACES, VALUE

MARKER = "marker"


def claims(world, stack):
    rows = stack.sql(
        "SELECT space, body->>'value' FROM factbus.claims WHERE body->>'category' <> ALL (%s)",
        [MARKER, "counter"],
    )
    yield from _differences("claims", [(said.space, said.value) for said in world.standing.values()], rows)


def counters(world, stack):
    rows = stack.sql(
        """SELECT space, body->>'key', (body->>'value')::int FROM factbus.claims
           WHERE body->>'category' = 'counter'"""
    )
    wanted = [(*counter, n + 1) for counter, total in world.counters.items() for n in range(total)]
    yield from _differences("increments", wanted, rows)


def letters(world, stack):
    rows = stack.sql("SELECT space, body->'message'->>'message' FROM factbus.inbox")
    wanted = [(space, letter) for space, sent in world.letters.items() for letter in sent]
    yield from _differences("sends", wanted, rows)


def receipts(world, stack):
    if split := [original for original, ids in world.receipts.items() if len(ids) != 1]:
        yield f"{len(split)} messages got more than one receipt"
    wanted = [(*min(world.receipts[original]), status) for original, status in world.statuses.items()]
    yield from _differences("receipts", wanted, stack.sql("SELECT space, id, status FROM factbus.messages"))


def change_log(_, stack):
    counted = dict(
        stack.sql(
            """SELECT name, seq - skipped = (SELECT count(*) FROM factbus.changes WHERE space = name)
               FROM factbus.spaces"""
        )
    )
    yield from (f"the change log of {space} has a gap" for space in SPACES if not counted[space])


def times(world, stack):
    """A fast clock's times are pulled back, and a slow one's are believed. Either way a sender's order stays."""
    rows = stack.sql("SELECT (body->>'at')::timestamptz, body->>'value' FROM factbus.claims ORDER BY 1")
    if rows and rows[-1][0] > datetime.now(UTC):
        yield f"a claim kept a time in the future: {rows[-1]}"
    stored = [world.standing[value] for _, value in rows if value in world.standing]
    for space, place in product(SPACES, (FAST, SLOW)):
        theirs = [
            said
            for said in stored
            if (said.space, said.place) == (space, place) and said.category != "ticket"
        ]
        if swapped := [(one.value, two.value) for one, two in pairwise(theirs) if one.at > two.at]:
            yield f"{len(swapped)} messages of {place} in {space} changed places, such as {swapped[0]}"


def logs(_, stack):
    lines = stack.log_text().splitlines()
    if errors := [line for line in lines if "level=error" in line or line.startswith("Traceback")]:
        yield f"{len(errors)} errors were logged, first: {errors[0]}"
    if quoting := [line for line in lines if " item" in line]:
        yield f"{len(quoting)} log lines quote a message"


STORED = (claims, counters, letters, receipts, change_log, times, logs)


def subscriber(world, stack, reader, stored, until):
    """`stored` is what Postgres holds for that reader, and `until` a `seq` that the reader has passed."""
    wanted = world.view(reader.space, reader.place, reader.scope)
    yield from _differences(f"facts at {reader}", wanted, _brief(stored))
    held = ({(fact.slot, fact.id, fact.value) for fact in facts} for facts in (stored, reader.view.values()))
    yield from _differences(f"facts in the view of {reader}", *held)

    told = reader.told & world.origins.keys()
    if reader.scope:
        leaked = [value for value in told if world.origins[value].space != reader.space]
    else:
        leaked = [value for value in told if not world.may_see(reader.space, reader.place, value)]
    if leaked:
        yield f"leak: {reader} was told {len(leaked)} values of other audiences, such as {leaked[0]}"

    if reader.reloads > world.reloads(reader.place):
        yield f"{reader} was told to reload {reader.reloads} times, which would hide a gap"
    logged = stack.sql(
        """SELECT seq, kind, body->'fact'->>'id', fact IS NULL FROM factbus.changes
           WHERE space = %s AND seq > %s AND seq <= %s AND kind <> 'amended' AND recipients && %s ORDER BY seq""",
        *(reader.space, reader.loaded_at, until, _addresses(world, reader)),
    )
    heard = [update for update in reader.updates if update[0] <= until]
    # A change that was blanked after it was heard now reads as a retraction.
    blanked = {seq for seq, *_, wordless in logged if wordless}
    logged, heard = (
        [(seq, seq in blanked or kind, id) for seq, kind, id, *_ in some] for some in (logged, heard)
    )
    yield from _differences(f"updates to {reader}", logged, heard)
    if heard != sorted(heard):
        yield f"the updates to {reader} came out of order"


def context(world, space, place, found, *, settled):
    """Until all is `settled`, an edit or a deletion may still be on its way."""
    shown, where = set(VALUE.findall(repr(found))), f"a context in {space} at {place or 'no place'}"
    if leaked := [value for value in shown if not world.may_see(space, place, value)]:
        yield f"leak: {where} holds {len(leaked)} values of other audiences, such as {world.origins[leaked[0]]}"
    if settled and (back := sorted(shown & world.removed.keys())):
        yield f"removed words: {where} holds {len(back)} values that were deleted or edited, such as {back[0]}"


def turn(said, found):
    """Without this, an empty context would pass."""
    if (said.role, said.text) not in [(one.role, one.text) for one in found.turns]:
        yield f"lost turn: a context that asks for it lacks {said}"


def _addresses(world, reader):
    handles = [place.handle for person in world.persons if reader.place in person for place in person]
    views = [SPACE] if reader.scope else Viewpoint(reader.place, handles).audiences
    return [*views, agent_key(READER), EVERYONE]


def _brief(facts):
    return [(fact.key, fact.value, fact.version) for fact in facts if fact.category != MARKER]


def _differences(what, wanted, found):
    wanted, found = Counter(wanted), Counter(found)
    if lost := list(wanted - found):
        yield f"lost {what}: {len(lost)}, such as {lost[0]}"
    if extra := list(found - wanted):
        yield f"doubled or stray {what}: {len(extra)}, such as {extra[0]}"
