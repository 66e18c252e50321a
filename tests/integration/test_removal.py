"""What was forgotten, deleted or erased comes back through nothing."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from factbus import Conflict, Place
from tests.stack import eventually, heard

ADA, ADA_ON_TELEGRAM, BOB = Place("slack", "ada"), Place("telegram", "1"), Place("slack", "bob")
ADA_IN_TEAM, BOB_IN_TEAM = Place("slack", "ada", "team"), Place("slack", "bob", "team")
PLACES = [ADA, ADA_ON_TELEGRAM, BOB, ADA_IN_TEAM, BOB_IN_TEAM]


def assert_gone(space, *words):
    # A write is answered just before its changes reach the facts stream.
    eventually(lambda: not [word for word in words if word in space.everything_readable(PLACES)], 5)


def test_forgetting_in_a_direct_chat_also_takes_back_what_was_said_in_a_group(space):
    space.say("I live in Oslo", ADA_IN_TEAM)
    space.say("I live in Tromsø", BOB_IN_TEAM)
    space.say("I live in Lima", ADA)
    assert space.client.forget("user", "lives in", ADA)
    assert space.client.recall("user", "lives in", ADA) is None
    assert space.texts(ADA_IN_TEAM) == "bob: I live in Tromsø"
    late = space.say("I live in Quito", ADA_IN_TEAM, at=datetime.now(UTC) - timedelta(hours=1))
    assert late.status == "no_facts"
    assert_gone(space, "Oslo", "Lima", "Quito")


@pytest.mark.parametrize("by_id", [False, True])
def test_a_fact_said_only_in_a_group_can_be_forgotten_from_the_direct_chat(space, by_id):
    [fact] = space.say("I live in Oslo", ADA_IN_TEAM).facts
    agent = space.agent("hers", place=ADA)
    assert agent.forget(id=fact) if by_id else agent.forget("user", "lives in")
    assert space.texts(scope="space") == ""


def test_forget_reaches_the_message_the_question_and_the_replies_but_not_their_neighbours(space):
    space.say("I live in Leeds and I work at Acme", ADA)
    space.say("Leeds is lovely in spring!", ADA, role="assistant")
    space.say("Is it raining in Leeds?", ADA)
    space.say("Try the ramen at Fuji Hiro.", ADA, role="assistant")
    space.client.remember("user", "lives in", "York", ADA)
    space.client.forget("user", "lives in", ADA)
    space.say("Done, I no longer know about York.", ADA, role="assistant")
    assert_gone(space, "Leeds", "York")
    assert space.texts(ADA) == "I work at Acme"
    assert "Fuji Hiro" in space.everything_readable()


def test_a_subscriber_that_replays_a_removal_ends_with_the_right_view(space):
    space.say("I live in Oslo", ADA, id="1")
    space.say("I live in Oslo with my parrot", ADA, id="2")
    space.say("I work at Acme", ADA, id="3")
    space.say(None, ADA, id="2", deleted=True)
    space.client.forget("user", "works at", ADA)
    view = {}
    with space.client.subscribe(ADA, after=0) as updates:
        for update in heard(space, updates):
            view[update.fact.slot] = update.fact.text if update.kind == "fact" else None
    assert [text for text in view.values() if text] == ["I live in Oslo"]
    assert_gone(space, "parrot", "Acme")


@pytest.mark.parametrize("together", [False, True])
def test_a_deleted_question_leaves_the_note_of_its_answer(space, together):
    where = {"channel": "slack", "sender": "ada"}
    said = [
        where | {"id": "q", "role": "assistant", "text": "Which clinic treats your psoriasis?"},
        where | {"id": "a", "text": "the Northgate one"},
        where | {"id": "q", "deleted": True},
    ]
    for batch in [said] if together else [[one] for one in said]:
        space.client.publish(batch, wait=True)
    assert space.texts(ADA) == "the Northgate one"
    assert_gone(space, "psoriasis")


def test_erasing_a_person_takes_the_assistants_repetition_in_a_group(space):
    space.say("my divorce hearing is in Croydon", ADA_IN_TEAM)
    space.say("Good luck in Croydon, Ada.", Place("slack", "bot", "team"), role="assistant")
    space.client.erase(ADA.handle)
    assert "Croydon" not in space.stack.everything_stored()


def test_a_version_from_before_a_forget_never_matches_a_new_holder(space):
    first = space.client.remember("lock", "deploy", "tony", if_version=0).fact
    space.client.forget("lock", "deploy")
    second = space.client.remember("lock", "deploy", "scout", if_version=0).fact
    assert (second.version, second.supersedes) == (2, None)
    with pytest.raises(Conflict):
        space.client.remember("lock", "deploy", "tony again", if_version=first.version)
    assert [fact.value for fact in space.client.history("lock", "deploy")] == ["scout"]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_mix_of_writes_links_and_removals_no_read_holds_removed_words(space, seed):
    rng, client = random.Random(seed), space.client
    said, gone, linked = {}, set(), False  # by word: its place, its key and its message's id

    def person(place):
        return "ada" if place.sender == "ada" or (linked and place == ADA_ON_TELEGRAM) else place.sender

    def remove(words):
        gone.update(words)
        for word in words:
            del said[word]

    for step in range(45):
        place, word = rng.choice(PLACES), "Zq" + "".join(rng.choices("bcdfghjklmnp", k=7))
        match rng.choice(["say"] * 5 + ["remember", "forget", "forget", "delete", "edit", "link", "erase"]):
            case "say":
                key, text = rng.choice(
                    [
                        ("lives in", "I live in {}"),
                        ("works at", "I work at {}"),
                        ("note", "saw {} by the quay"),
                    ]
                )
                space.say(text.format(word), place, id=str(step))
                space.say(f"Noted: {word}.", place, role="assistant")
                said[word] = place, key, str(step)
            case "remember":
                client.remember("user", "lives in", word, place)
                said[word] = place, "lives in", None
            case "forget":
                key = rng.choice(["lives in", "works at", "note"])
                client.forget("user", key, place)
                theirs = [
                    one for one, (at, its, _) in said.items() if its == key and person(at) == person(place)
                ]
                remove([one for one in theirs if not place.group or said[one][0] == place])
            case "delete" | "edit" as how if sent := [one for one in said if said[one][2]]:
                place, _, id = said[word := rng.choice(sent)]
                revision = {"deleted": True} if how == "delete" else {"edited_at": datetime.now(UTC)}
                space.say("never mind all this", place, id=id, **revision)
                remove([word])
            case "link":
                linked = not linked
                client.link(ADA.handle, ADA_ON_TELEGRAM.handle) if linked else client.unlink(ADA.handle)
            case "erase":
                client.erase(place.handle)
                remove([one for one, (at, *_) in said.items() if person(at) == person(place)])
                linked = linked and person(place) != "ada"
    assert gone
    assert_gone(space, *gone)
    readable = space.everything_readable(PLACES)
    assert [word for word in said if word not in readable] == []
