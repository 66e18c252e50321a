"""What is said in a group: who sees it, and whom "I" means."""

from datetime import UTC, datetime, timedelta

import pytest

from factbus import Forbidden, Place
from tests.stack import heard

ADA, BOB = Place("slack", "ada"), Place("slack", "bob")
ADA_IN_TEAM, BOB_IN_TEAM = Place("slack", "ada", "team"), Place("slack", "bob", "team")
DAYS = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day) for day in range(5)]


def color(space, place):
    fact = space.client.recall("user", "favorite color", place)
    return fact and fact.value


def test_i_means_the_speaker_even_when_two_share_a_name(space):
    space.say("My favorite color is blue", ADA_IN_TEAM, sender_name="Sam")
    space.say("My favorite color is green", BOB_IN_TEAM, sender_name="Sam")
    assert [color(space, place) for place in (ADA_IN_TEAM, BOB_IN_TEAM, ADA, BOB)] == ["blue", "green"] * 2
    assert color(space, Place("slack", "ada", "other")) is None
    theirs = space.client.recall("slack:bob", "favorite color", ADA_IN_TEAM)
    assert (theirs.text, theirs.about, theirs.group) == (
        "Sam: My favorite color is green",
        "slack:bob",
        "team",
    )
    assert "green" not in space.texts(ADA)


def test_a_group_fact_reaches_the_speakers_direct_chats_while_their_claim_is_current(space):
    elsewhere = Place("whatsapp", "1555")
    space.client.link(ADA.handle, elsewhere.handle)
    with space.client.subscribe(elsewhere) as updates:
        space.say("The standup is at 9:00", ADA_IN_TEAM)
        assert "9:00" in space.client.context("When is the standup?", elsewhere).text
        space.say("The standup is at 10:30", BOB_IN_TEAM)
        told = heard(space, updates)
    assert [update.kind for update in told] == ["fact", "retracted"]
    assert "10:30" not in repr(told)
    assert space.client.context("When is the standup?", elsewhere).text == ""
    assert space.client.history(told[0].fact.category, told[0].fact.key, ADA) == []
    assert "10:30" in space.texts(ADA_IN_TEAM)


def test_of_a_persons_and_a_groups_fact_the_reader_gets_the_newer(space):
    with space.client.subscribe(ADA) as updates:
        space.say("My favorite color is red", ADA, at=DAYS[1])
        space.say("My favorite color is blue", ADA_IN_TEAM, at=DAYS[2])
        assert (color(space, ADA), len(space.client.facts(ADA).facts)) == ("blue", 1)
        space.say("My favorite color is pink", Place("slack", "ada", "other"), at=DAYS[0])
        space.say("My favorite color is green", ADA, at=DAYS[3])
        told = [(update.kind, update.fact.value) for update in heard(space, updates)]
    assert told == [
        ("fact", "red"),
        ("retracted", "red"),
        ("fact", "blue"),
        ("retracted", "blue"),
        ("fact", "green"),
    ]
    assert (color(space, ADA), color(space, ADA_IN_TEAM)) == ("green", "blue")
    assert [fact.value for fact in space.client.search("favorite color", ADA)] == ["green"]
    assert space.client.recall("user", "favorite color", ADA, as_of=DAYS[2]).value == "blue"


def test_a_retraction_in_one_audience_hides_the_older_claim_of_the_other(space):
    space.say("I live in Oslo", ADA_IN_TEAM, at=DAYS[0])
    space.say("I no longer live in Lima", ADA, at=DAYS[1])
    assert "Oslo" in space.texts(ADA)
    space.say("I no longer live in Oslo", ADA, at=DAYS[2])
    assert "I live in Oslo" not in space.texts(ADA)
    assert "Oslo" in space.texts(ADA_IN_TEAM)


def test_linking_later_brings_a_handles_group_facts_along_and_unlinking_takes_them_back(space):
    phone = Place("phone", "1")
    space.say("My favorite color is red", phone, at=DAYS[0])
    space.say("My favorite color is blue", ADA_IN_TEAM, at=DAYS[1])
    space.client.link(phone.handle, ADA.handle)
    assert (color(space, phone), color(space, ADA)) == ("blue", "blue")
    space.client.unlink(ADA.handle)
    assert (color(space, phone), color(space, ADA)) == ("red", "blue")


def test_a_message_never_changes_a_fleet_fact(space):
    fleet = space.client.remember("user", "favorite color", "the operator's").fact
    space.say("My favorite color is blue", ADA_IN_TEAM)
    space.say("My favorite color is blue", BOB)
    assert space.client.facts().facts == [fleet]


def test_a_persons_fact_can_be_forgotten_by_id_while_a_newer_group_fact_hides_it(space):
    [hidden] = space.say("My favorite color is red", ADA, at=DAYS[0]).facts
    space.say("My favorite color is blue", ADA_IN_TEAM, at=DAYS[1])
    assert space.client.forget(id=hidden, place=ADA)
    assert "red" not in space.texts(scope="space")


@pytest.mark.parametrize(("first", "second"), [(ADA, ADA_IN_TEAM), (ADA_IN_TEAM, ADA)])
def test_taking_back_an_old_value_leaves_the_newer_one_of_the_other_audience(space, first, second):
    space.say("I live in Paris", first, at=DAYS[0])
    space.say("I live in Oslo", second, at=DAYS[1])
    space.say("I no longer live in Paris", first, at=DAYS[2])
    assert space.client.recall("user", "lives in", ADA).value == "Oslo"
    space.say("I live in Lima", first, at=DAYS[3])
    space.say("I no longer live in Lima", first, at=DAYS[4])
    assert space.client.recall("user", "lives in", ADA) is None


def test_a_persons_fact_is_seen_again_once_the_group_fact_that_hid_it_has_expired(space):
    space.client.remember("user", "desk", "own", ADA)
    with space.client.subscribe(ADA) as updates:
        space.client.remember("user", "desk", "for a moment", ADA_IN_TEAM, ttl=1)
        while (update := updates.next(timeout=30)).kind != "fact" or update.fact.value != "own":
            pass
    assert space.client.recall("user", "desk", ADA).value == "own"


def test_a_bound_token_cannot_delete_another_members_message(space):
    space.say("I live in Oslo", ADA_IN_TEAM, id="1")
    with pytest.raises(Forbidden):
        deletion = {"channel": "slack", "sender": "bob", "group": "team", "id": "1", "deleted": True}
        space.agent("bob's", place=BOB_IN_TEAM).publish(deletion)
