"""Edits, deletions and times."""

from datetime import UTC, datetime, timedelta

import pytest

from factbus import Place
from tests.stack import heard

ADA = Place("slack", "ada")
DAYS = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day) for day in range(5)]


def colors(space):
    return [fact.value for fact in space.client.history("user", "favorite color", ADA)]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_the_newest_revision_wins_in_any_order(space, order):
    revisions = [("blue", None), ("green", DAYS[1]), ("red", DAYS[2])]
    for color, edited_at in (revisions[position] for position in order):
        space.say(f"My favorite color is {color}", ADA, id="1", at=DAYS[0], edited_at=edited_at)
    assert colors(space) == ["red"]


def test_an_edit_keeps_the_time_of_the_first_copy(space):
    space.say("My favorite color is blue", ADA, id="1", at=DAYS[0])
    space.say("My favorite color is green", ADA, id="2", at=DAYS[1])
    space.say("My favorite color is red", ADA, id="1", at=DAYS[3], edited_at=DAYS[3])
    assert colors(space) == ["green", "red"]


def test_an_edit_that_leaves_a_fact_alone_pushes_nothing_and_one_into_noise_retracts_it(space):
    first = space.say("My favorite color is blue", ADA, id="1", at=DAYS[0])
    with space.client.subscribe(ADA) as updates:
        assert space.say("My favorite color is blue", ADA, id="1", edited_at=DAYS[1]) == first
        assert heard(space, updates) == []
        assert space.say("lol", ADA, id="1", edited_at=DAYS[2]).status == "noise"
        assert [update.kind for update in heard(space, updates)] == ["retracted"]


def test_a_deletion_restores_what_the_message_superseded_and_is_final(space):
    space.say("My favorite color is blue", ADA, id="1", at=DAYS[0])
    space.say("My favorite color is chartreuse", ADA, id="2", at=DAYS[1])
    with space.client.subscribe(ADA) as updates:
        space.say(None, ADA, id="2", deleted=True)
        space.say("My favorite color is chartreuse", ADA, id="2", at=DAYS[1])
        assert [(update.kind, update.fact.value) for update in heard(space, updates)] == [("fact", "blue")]
    assert colors(space) == ["blue"]


def test_a_retracted_winner_leaves_the_slot_empty(space):
    space.say("I live in Oslo", ADA, at=DAYS[1])
    space.say("I no longer live in Oslo", ADA, at=DAYS[2])
    space.say("I live in Lima", ADA, at=DAYS[0])
    assert [fact for fact in space.client.facts(ADA).facts if fact.kind != "note"] == []


def test_a_future_time_counts_as_the_time_of_acceptance(space):
    space.say("My favorite color is blue", ADA, at="9999-12-31T23:59:59Z")
    space.say("My favorite color is green", ADA)
    assert colors(space) == ["green", "blue"]


def test_messages_of_one_moment_are_ordered_by_their_ids_and_those_of_one_list_by_position(space):
    for message_id, color in (("10", "red"), ("9", "green"), ("8", "blue")):
        space.say(f"My favorite color is {color}", ADA, id=message_id, at=DAYS[0])
    listed = ["pink", "teal", "gold", "grey"]
    messages = [
        {"channel": "slack", "sender": "ada", "text": f"My favorite color is {one}"} for one in listed
    ]
    space.client.publish(messages, wait=True)
    assert colors(space) == [*reversed(listed), "red", "green", "blue"]


def test_the_same_id_in_another_chat_is_another_message(space):
    places = [ADA, Place("slack", "bob"), Place("slack", "ada", "team"), Place("telegram", "ada")]
    assert len({space.say("I live in Oslo", place, id="1").id for place in places}) == 4


def test_a_repeat_with_more_detail_keeps_its_words_and_is_no_new_version(space):
    for text in ("I live in Oslo", "I live in Oslo with my parrot", "I live in Oslo"):
        space.say(text, ADA)
    [fact] = space.client.search("parrot", ADA)
    assert (fact.value, fact.version) == ("Oslo", 1)


def test_an_edit_that_comes_first_and_has_no_time_is_dated_by_the_edit(space):
    space.say("My favorite color is green", ADA, id="2", at=DAYS[2])
    space.say("My favorite color is red", ADA, id="1", edited_at=DAYS[1])
    assert colors(space) == ["green", "red"]
