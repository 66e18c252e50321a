"""Properties of the fold, over one slot of one person."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from factbus import Message, Place
from memory.audiences import Viewpoint
from memory.claims import claims_of
from memory.drafts import Draft
from memory.fold import State, fold, versions

START = datetime(2026, 3, 2, tzinfo=UTC)
ANN = Place("slack", "ann")
VIEWPOINT = Viewpoint(ANN, [ANN.handle])

seeded = settings(derandomize=True, database=None, max_examples=100, deadline=None)


@dataclass
class Said:
    value: str | None
    minute: int
    retract: bool = False
    lasts: int | None = None  # minutes


# Few values and times, so that repeats and ties are common.
VALUES, MINUTES = st.sampled_from(["blue", "Blue", "green", "red"]), st.integers(0, 5)
ASSERTIONS = st.builds(Said, VALUES, MINUTES, st.just(False), st.sampled_from([None, None, 1, 3]))
RETRACTIONS = st.builds(Said, st.none() | VALUES, MINUTES, st.just(True))
TALK = st.lists(st.one_of(ASSERTIONS, RETRACTIONS), min_size=2, max_size=10)


def time(minute):
    return START + timedelta(minutes=minute)


def claim(said, number, arrival=0, place=ANN, category="user"):
    """The claim of the message with that number."""
    text, expiry = f"color: {said.value}", said.lasts and time(said.minute + said.lasts)
    draft = Draft(
        category=category, key="color", value=said.value, text=text, retract=said.retract, expires_at=expiry
    )
    message = Message(**msgspec.structs.asdict(place), text=text, id=str(number), at=time(said.minute))
    [made] = claims_of([draft], message, f"receipt{number}", "agent", arrival, None)
    return made


def claims(talk):
    """Numbered from 8, so that the ids differ in length."""
    return [claim(said, 8 + arrival, arrival) for arrival, said in enumerate(talk)]


def last(states):
    return list(states.values())[-1]


def expected(talk):
    """The value of each version, and whether the last was left standing."""
    values, standing, ends = [], False, None
    for said in sorted(talk, key=lambda said: said.minute):
        same = bool(values and said.value) and said.value.lower() == values[-1].lower()
        if said.retract:
            standing = standing and not (same or said.value is None)
            continue
        if not (same and standing and (ends is None or said.minute < ends)):
            values.append(said.value)
        standing, ends = True, said.lasts and said.minute + said.lasts
    return values, standing


@seeded
@given(TALK)
def test_the_versions_are_the_changes_of_value_in_the_order_they_were_said(talk):
    states = fold(claims(talk), VIEWPOINT)
    history = versions(states.values())
    assert ([fact.value for fact in history.values()], not last(states).empty) == expected(talk)
    assert list(history) == list(range(1, len(history) + 1))
    ids = [fact.id for fact in history.values()]
    assert [fact.supersedes for fact in history.values()] == [None, *ids][:-1]


@seeded
@given(TALK, st.data())
def test_arrival_order_changes_nothing_but_which_claim_names_a_version(talk, data):
    def without_ids(states):
        return [
            msgspec.structs.replace(
                state, arrival=0, fact=msgspec.structs.replace(state.fact, id="", supersedes=None)
            )
            for state in states.values()
        ]

    numbered = data.draw(st.permutations(list(enumerate(talk, 8))))
    shuffled = [claim(said, number, arrival) for arrival, (number, said) in enumerate(numbered)]
    assert without_ids(fold(shuffled, VIEWPOINT)) == without_ids(fold(claims(talk), VIEWPOINT))


@seeded
@given(TALK)
def test_resuming_from_any_stored_state_equals_folding_afresh(talk):
    ordered = sorted(claims(talk), key=lambda claim: claim.order)
    afresh = fold(ordered, VIEWPOINT)
    for cut, done in enumerate(ordered[:-1], 1):
        stored = msgspec.json.decode(msgspec.json.encode(afresh[done.id]), type=State)
        assert stored.last_order == done.order
        assert fold(ordered[cut:], VIEWPOINT, stored) == dict(list(afresh.items())[cut:])


@seeded
@given(st.lists(st.builds(Said, st.sampled_from(["blue", "Blue"]), MINUTES), min_size=2, max_size=6))
def test_the_same_value_again_renews_the_fact_and_keeps_the_id_that_came_first(talk):
    said = claims(talk)
    fact = last(fold(said, VIEWPOINT)).fact
    assert (fact.version, fact.id, fact.at) == (1, said[0].id, max(claim.at for claim in said))
    assert sorted(fact.messages) == sorted(claim.message for claim in said)


def test_a_program_that_changes_a_values_case_or_type_makes_a_new_version():
    written = [
        msgspec.structs.replace(claim(Said("", minute), minute), value=value, receipt=None)
        for minute, value in enumerate(["blue", "blue", "Blue", 1, "1"])
    ]
    assert [state.fact.version for state in fold(written, VIEWPOINT).values()] == [1, 1, 2, 3, 4]


@seeded
@given(TALK, st.none() | VALUES)
def test_a_retraction_empties_the_slot_unless_it_names_another_value_and_nothing_older_returns(talk, named):
    talk = [*talk, Said("green", 10)]
    before = last(fold(claims(talk), VIEWPOINT))
    after = last(fold(claims([*talk, Said(named, 11, retract=True)]), VIEWPOINT))
    assert after.holds(time(12)) == (named not in (None, "green"))
    assert (after.fact.id, after.fact.version) == (before.fact.id, before.fact.version)
