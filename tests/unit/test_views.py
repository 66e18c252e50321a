"""Properties of the views and of the changes that they log. All that is said here is on one topic."""

from collections import defaultdict
from itertools import count

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factbus import Place, Update
from memory.audiences import FLEET, NOWHERE, SPACE, Viewpoint, group_key, person_key
from memory.changes import Log
from memory.fold import fold
from memory.slots import Slot
from memory.views import Views, placed
from tests.unit.test_fold import ASSERTIONS, MINUTES, RETRACTIONS, Said, claim, last, seeded, time

ANN, BOB = ["slack:ann", "sms:ann"], ["slack:bob"]
PERSONS = {handle: handles for handles in (ANN, BOB) for handle in handles}
DIRECT = [Place(*handle.split(":")) for handle in PERSONS]
GROUPS = [Place("slack", sender, group) for sender in ("ann", "bob") for group in ("one", "two")]
AUDIENCES = [person_key(ANN), person_key(BOB), group_key("slack", "one"), group_key("slack", "two"), FLEET]

# In a group, each speaker has their own slot about "user", and all share the one about "team".
CATEGORIES = st.sampled_from(["user", "team"])
PLACES = st.sampled_from([*DIRECT, *GROUPS, None])


def batches(said):
    return st.lists(st.lists(st.tuples(PLACES, said), min_size=1, max_size=3), min_size=2, max_size=6)


TALK = batches(st.one_of(ASSERTIONS, RETRACTIONS))


class Memory:
    """Feeds the views as the resolver does, with a subscriber for each audience and for the space."""

    def __init__(self, category):
        self.category = category
        self.views, self.log = Views(), Log(0)
        self.views.rows = defaultdict(dict)
        self.claims, self.states, self.numbers = defaultdict(list), {}, count()
        self.replicas = defaultdict(dict)

    def say(self, batch, minute):
        for place, said in batch:
            number = next(self.numbers)
            made = claim(said, number, number, place or DIRECT[0], self.category)
            if place is None:
                made = msgspec.structs.replace(made, audience="fleet", place=None)
            viewpoint = Viewpoint(place, PERSONS[place.handle]) if place else NOWHERE
            slot = Slot(viewpoint.audience, made.topic)
            self.claims[slot].append(made)
            self.put(slot, last(fold(self.claims[slot], viewpoint)))
        return self.announce(minute)

    def put(self, slot, state):
        before, self.states[slot] = placed(slot, self.states.get(slot), PERSONS), state
        for position, one in (dict.fromkeys(before) | placed(slot, state, PERSONS)).items():
            self.views.put(position, slot.id, one)

    def sweep(self, minute):
        for slot, state in self.states.items():
            self.put(slot, state)
        return self.announce(minute)

    def announce(self, minute, removed_from=()):
        """Returns each new update with its recipients."""
        self.views.announce(self.log, time(minute), removed_from)
        changes, self.log.changes = self.log.changes, []
        told = [(msgspec.json.decode(one.update, type=Update), one.route.recipients) for one in changes]
        for update, recipients in told:
            for recipient in recipients:
                self.apply(recipient, update)
        return told

    def apply(self, recipient, update):
        replica, fact = self.replicas[recipient], update.fact
        if update.kind == "fact":
            replica[fact.slot] = fact
        elif update.kind == "amended":
            assert replica[fact.slot].id == fact.id
            replica[fact.slot] = fact
        else:
            assert replica.pop(fact.slot).id == fact.id
        if recipient in (person_key(ANN), person_key(BOB)):
            assert len(replica) <= 1, "a person held two values of one thing"

    def shown(self, audience):
        rows = [row for rows in self.views.rows.values() for row in rows.values()]
        return {row.state.fact.slot: row.state.fact for row in rows if row.audience == audience and row.shown}


@seeded
@given(CATEGORIES, TALK)
def test_a_subscriber_that_applies_the_changes_holds_exactly_the_shown_rows(category, talk):
    memory = Memory(category)
    for minute, batch in enumerate(talk, 2):
        memory.say(batch, minute)
        for audience in AUDIENCES:
            assert memory.replicas[audience] == memory.shown(audience)


@seeded
@given(CATEGORIES, TALK)
def test_after_a_sweep_the_space_has_heard_of_every_slot_that_holds_and_a_second_says_nothing(category, talk):
    memory = Memory(category)
    for batch in talk:
        memory.say(batch, 3)
    memory.sweep(6)
    holding = {slot.id: state.fact for slot, state in memory.states.items() if state.holds(time(6))}
    assert memory.replicas[SPACE] == holding
    assert memory.sweep(6) == []


@seeded
@given(CATEGORIES, TALK)
def test_a_fact_is_addressed_only_to_its_audience_and_to_those_who_said_it_there(category, talk):
    memory, said_so_far = Memory(category), []
    for minute, batch in enumerate(talk, 2):
        said_so_far += batch
        for update, recipients in memory.say(batch, minute):
            fact, allowed = update.fact, {SPACE}
            for place, said in said_so_far:
                if said.retract or said.value.lower() != fact.value.lower():
                    continue
                if place is None and fact.audience == "fleet":
                    allowed.add(FLEET)
                elif (
                    place and place.group and place.group == fact.group and fact.about in (None, place.handle)
                ):
                    allowed |= {group_key(place.channel, place.group), person_key(PERSONS[place.handle])}
                elif place and not place.group and place.handle in (fact.handles or ()):
                    allowed.add(person_key(PERSONS[place.handle]))
            assert set(recipients) <= allowed


@seeded
@given(batches(st.builds(Said, st.sampled_from(["blue", "green", "red"]), MINUTES)))
def test_a_person_is_shown_the_last_thing_they_said_of_themselves_anywhere(talk):
    memory = Memory("user")
    for batch in talk:
        memory.say(batch, 6)
    in_order = sorted((pair for batch in talk for pair in batch), key=lambda pair: pair[1].minute)
    for handles in (ANN, BOB):
        theirs = [said.value for place, said in in_order if place and place.handle in handles]
        assert [fact.value for fact in memory.shown(person_key(handles)).values()] == theirs[-1:]


def test_what_a_person_takes_back_in_a_group_is_gone_from_their_view_but_not_anothers():
    memory = Memory("user")
    memory.say([(DIRECT[0], Said("blue", 0)), (DIRECT[2], Said("blue", 0))], 0)
    [(update, recipients)] = memory.say([(GROUPS[0], Said("blue", 1, retract=True))], 1)
    assert (update.kind, recipients) == ("retracted", [person_key(ANN)])
    assert (len(memory.shown(person_key(ANN))), len(memory.shown(person_key(BOB)))) == (0, 1)


@pytest.mark.parametrize(
    ("in_group", "left"),
    [
        ([Said("red", 2, retract=True)], ["blue"]),
        ([Said("red", 1), Said("red", 2, retract=True)], []),
    ],
)
def test_taking_back_another_value_in_a_group_ends_a_persons_own_only_if_it_had_replaced_it(in_group, left):
    memory = Memory("user")
    memory.say([(DIRECT[0], Said("blue", 0)), *((GROUPS[0], said) for said in in_group)], 2)
    assert [fact.value for fact in memory.shown(person_key(ANN)).values()] == left


def test_a_lapsed_fact_is_told_as_expired_and_an_erased_one_without_its_words():
    memory = Memory("user")
    memory.say([(DIRECT[0], Said("blue", 0, lasts=1)), (DIRECT[2], Said("green", 0))], 0)
    assert [(update.kind, update.fact.value) for update, _ in memory.sweep(1)] == [("expired", "blue")]
    _, bobs = memory.states
    memory.put(bobs, None)
    [(update, recipients)] = memory.announce(1, removed_from={bobs.id})
    assert (update.kind, recipients) == ("retracted", [person_key(BOB), SPACE])
    assert [word for word in ("green", "color", "bob") if word in repr(update)] == []
