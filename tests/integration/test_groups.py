"""What is said in a group: who sees it, and whom "I" means."""

from datetime import UTC, datetime, timedelta

import pytest

from factbus import Forbidden, Invalid, Place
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


def test_a_short_answer_is_joined_only_to_a_question_that_is_put_to_its_speaker(space):
    cy = Place("slack", "cy", "team")
    space.say("Are you vegan, Bob?", ADA_IN_TEAM)
    assert space.say("Yes", cy).status == "noise"
    space.say("Yes", BOB_IN_TEAM)
    space.say("Where do you live?", ADA_IN_TEAM)
    space.say("Oslo", cy)
    space.say("Where do you work?", BOB_IN_TEAM, role="assistant")
    space.say("Initech", cy)
    space.say("Acme", BOB_IN_TEAM)
    assert space.texts(Place("slack", "cy")) == "cy: Initech | cy: Oslo"
    assert {(fact.key, fact.value) for fact in space.client.facts(BOB).facts} == {
        ("diet", "vegan"),
        ("works at", "Acme"),
    }


def test_a_message_never_changes_a_fleet_fact(space):
    fleet = space.client.remember("user", "favorite color", "the operator's", shared=True).fact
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


def test_one_member_cannot_change_or_forge_anothers_own_facts(space):
    [fact] = space.say("I'm allergic to peanuts", ADA_IN_TEAM).facts
    bob = space.agent("serves everyone")
    for change in (
        lambda: bob.remember("slack:ada", "allergic to", "nothing", BOB_IN_TEAM),
        lambda: bob.remember("Slack:ada's dog", "name", "Rex", BOB_IN_TEAM),
        lambda: bob.know("slack:ada", "owes", "Bob", BOB_IN_TEAM),
        lambda: bob.forget("slack:ada", "allergic to", BOB_IN_TEAM),
        lambda: bob.forget(id=fact, place=BOB_IN_TEAM),
        lambda: bob.correct(fact, "cats", BOB_IN_TEAM),
    ):
        with pytest.raises(Forbidden, match="slack:ada"):
            change()
    assert space.texts(Place("slack", "ada")) == "ada: I'm allergic to peanuts"


def test_a_corrected_fact_reaches_its_owner_and_does_not_read_as_their_words(space):
    [fact] = space.say("I live in Oslo", ADA_IN_TEAM, sender_name="Ada").facts
    by_admin = space.client.correct(fact, "Lima", BOB_IN_TEAM).fact
    assert space.client.recall("user", "lives in", Place("slack", "ada")).value == "Lima"
    by_her_agent = space.agent("hers").correct(by_admin.id, "Quito", ADA_IN_TEAM).fact
    assert [(one.speaker, one.text[:4]) for one in (by_admin, by_her_agent)] == [(None, "slac")] * 2


@pytest.mark.parametrize("bound", [False, True])
@pytest.mark.parametrize(
    "first", [{"deleted": True}, {"text": "hi"}, {"text": "hi", "edited_at": "2099-01-01T00:00:00Z"}]
)
def test_using_an_id_first_does_not_swallow_another_members_message(space, first, bound):
    ada, bob = (space.agent(p.sender, place=p if bound else None) for p in (ADA_IN_TEAM, BOB_IN_TEAM))
    where = {"channel": "slack", "group": "team", "id": "7"}
    bob.publish(where | {"sender": "bob"} | first, wait=True)
    ada.publish(where | {"sender": "ada", "text": "I live in Oslo"}, wait=True)
    assert space.texts(ADA_IN_TEAM) == "ada: I live in Oslo"
    ada.publish(where | {"sender": "ada", "deleted": True}, wait=True)
    assert space.texts(ADA_IN_TEAM) == ""


def test_an_adapter_can_relay_a_moderators_deletion(space):
    where = {"channel": "slack", "group": "team", "id": "7"}
    said = [where | {"sender": "ada", "text": "I live in Oslo"}, where | {"sender": "mod", "deleted": True}]
    space.client.publish(said, wait=True)
    space.client.publish(said[0], wait=True)
    assert space.texts(ADA_IN_TEAM) == ""


def test_a_fact_about_the_user_needs_a_place_or_shared(space):
    for category in ("user", " User ", "user's wife"):
        with pytest.raises(Invalid, match="`shared`"):
            space.client.remember(category, "diagnosis", "asthma")
    with pytest.raises(Invalid):
        space.client.know("user", "takes", "insulin")
    assert space.client.remember("user", "greeting", "formal", shared=True).fact.audience == "fleet"
