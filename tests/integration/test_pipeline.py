"""The main job, through real processes: with the built-in extractor, and again through a model."""

from datetime import UTC, datetime, timedelta

import pytest

from factbus import Place
from tests.stack import eventually, heard

WHATSAPP, SLACK = Place("whatsapp", "1555"), Place("slack", "U024")
STRANGER, GROUP = Place("slack", "U999"), Place("slack", "U024", "C1")
MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
TUESDAY = MONDAY + timedelta(days=1)
NOISE = "lol", "ok", "👍"
KEY = "sk-proj-" + "Zq7" * 16
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"


@pytest.fixture(params=["stack", "model_stack"])
def space(request):
    space = request.getfixturevalue(request.param).space()
    space.client.link(WHATSAPP.handle, SLACK.handle)
    yield space
    space.close()


def test_said_on_one_channel_is_known_and_pushed_on_another(space):
    with space.client.subscribe(SLACK) as updates:
        receipt = space.say("My meeting with Acme was moved to Thursday", WHATSAPP, id="m1")
        [update] = heard(space, updates)
    assert (update.kind, [update.fact.id]) == ("fact", receipt.facts)
    assert (update.fact.source, update.fact.written_by, update.fact.messages) == ("whatsapp", "root", ["m1"])
    assert update.fact.handles == ["slack:U024", "whatsapp:1555"]
    context = space.client.context("When is my Acme meeting?", SLACK)
    assert "Thursday" in context.text
    assert "whatsapp" in context.text


@pytest.mark.parametrize("late", [False, True])
def test_the_newest_said_wins_whichever_arrives_first(space, late):
    said = [("Favorite color is blue", WHATSAPP, MONDAY), ("Favorite color is green", SLACK, TUESDAY)]
    with space.client.subscribe(SLACK) as updates:
        for text, place, at in reversed(said) if late else said:
            space.say(text, place, at=at)
        pushed = [update.fact.value for update in heard(space, updates)]
    [current] = space.client.facts(SLACK).facts
    green, blue = space.client.history(current.category, current.key, WHATSAPP)
    assert (green, green.value, green.version, green.supersedes) == (current, "green", 2, blue.id)
    assert blue.value == "blue"
    assert pushed == (["green"] if late else ["blue", "green"])
    assert "blue" not in space.client.context("What is my favorite color?", SLACK).text


def test_noise_reaches_nobody(space):
    with space.client.subscribe(scope="space") as updates:
        assert {space.say(text, WHATSAPP).status for text in NOISE} == {"noise"}
        assert heard(space, updates) == []
    assert space.say("I'm allergic to peanuts", WHATSAPP).status == "stored"
    assert "peanuts" in space.texts(SLACK)


def test_noise_costs_no_model_call(model_stack, model):
    space, before = model_stack.space(), len(model.texts)
    for text in (*NOISE, "I'm allergic to peanuts"):
        space.say(text, WHATSAPP)
    assert model.texts[before:] == ["I'm allergic to peanuts"]


def test_only_the_same_thing_is_replaced(space):
    for text in (
        "Mary's phone number is 555-0101",
        "John's phone number is 555-0102",
        "My meeting with Acme is on Thursday",
        "My meeting with Globex is on Friday",
        "I like tea",
        "I like jazz",
    ):
        space.say(text, SLACK)
    assert [fact.version for fact in space.client.facts(SLACK).facts] == [1] * 6


def test_another_person_a_group_and_another_space_see_nothing(space):
    other = space.stack.space()
    outsiders = [(space, STRANGER), (space, GROUP), (space, None), (other, WHATSAPP)]
    feeds = [where.client.subscribe(place) for where, place in outsiders]
    receipt = space.say("My meeting with Acme was moved to Thursday", WHATSAPP)
    for (where, place), updates in zip(outsiders, feeds, strict=True):
        assert heard(where, updates) == []
        assert where.texts(place) == ""
        assert where.client.context("When is my Acme meeting?", place).text == ""
        assert where.client.search("Acme meeting", place) == []
    assert other.http.get(f"/v1/receipts/{receipt.id}").status_code == 404


def test_linking_merges_facts_by_when_they_were_said_and_unlinking_gives_them_back(space):
    phone, desk = Place("telegram", "7"), Place("teams", "x")
    space.say("Favorite color is green", phone, at=TUESDAY)
    space.say("Favorite color is blue", desk, at=MONDAY)
    space.say("I'm allergic to peanuts", desk)
    assert "blue" in space.client.context("favorite color", desk).text
    before = space.texts(phone), space.texts(desk)

    with space.client.subscribe(desk) as updates:
        space.client.link(phone.handle, desk.handle)
        assert updates.next(timeout=30).kind == "reload"
        assert space.texts(phone) == space.texts(desk)
        block = space.client.context("favorite color", desk).text
        assert ("green" in block, "blue" in block, "peanuts" in space.texts(phone)) == (True, False, True)

        space.client.unlink(phone.handle)
        assert (space.texts(phone), space.texts(desk)) == before
        space.say("I live in Oslo", phone)
        assert [update.kind for update in heard(space, updates)] == ["reload"]
    assert "green" not in space.client.context("favorite color", desk).text


def test_a_message_delivered_three_times_gives_one_fact_and_one_push(space):
    message = {"channel": "slack", "sender": "U024", "text": "I live in Oslo", "id": "1"}
    with space.client.subscribe(SLACK) as updates:
        receipts = space.client.publish([message, message], wait=True) + space.client.publish(
            message, wait=True
        )
        assert len(heard(space, updates)) == 1
    assert receipts[0] == receipts[1] == receipts[2] == space.client.receipt(receipts[0].id)
    assert space.stack.sql(
        "SELECT count(*) FROM factbus.claims WHERE space = %s AND home <> 'fleet'", space.name
    ) == [(1,)]


def test_a_short_answer_counts_when_the_turn_before_gives_it_meaning(space):
    assert space.say("When is the audit?", SLACK, role="assistant").facts == []
    assert space.say("Thursday", SLACK).status == "stored"
    assert "Thursday" in space.client.context("When is the audit?", WHATSAPP).text


def test_the_assistants_words_and_echoes_of_our_block_are_no_source_of_facts(space):
    space.say("I live in Oslo", SLACK)
    before = space.client.facts(SLACK).facts
    block = space.client.context("Where do I live?", SLACK).text
    assert space.say("I live in Lima", SLACK, role="assistant").status == "no_facts"
    assert space.say(block, SLACK).status == "noise"
    assert space.client.facts(SLACK).facts == before


def test_a_secret_is_stored_nowhere(space):
    space.say(f"I deployed {COMMIT} with the key {KEY} and the token {space.admin_token}", SLACK)
    space.client.remember("deploy", "password", "hunter2-xyzzy")
    seen = space.stack.everything_stored() + space.stack.log_text()
    assert [text for text in (COMMIT, KEY, space.admin_token, "hunter2-xyzzy") if text in seen] == [COMMIT]
    assert COMMIT in space.client.context("What did I deploy?", SLACK).text


def test_a_secret_is_not_sent_to_the_model(model_stack, model):
    space, before = model_stack.space(), len(model.requests)
    space.say(f"I deployed {COMMIT} with the key {KEY} and the token {space.admin_token}", SLACK)
    sent = repr(model.requests[before:])
    assert [text for text in (COMMIT, KEY, space.admin_token) if text in sent] == [COMMIT]


def test_logs_follow_a_message_by_its_id_and_hold_no_text(space):
    receipt = space.say("My dentist is called Zebulon", SLACK)
    events = {"event=accepted", "event=filtered", "event=extracted", "event=settled"}
    eventually(
        lambda: (
            events == {line.split()[2] for line in space.stack.log_text().splitlines() if receipt.id in line}
        )
    )
    assert "Zebulon" not in space.stack.log_text()


def test_the_model_is_shown_an_old_key_among_many_newer_ones_and_no_other_audiences(model_stack, model):
    space = model_stack.space()
    space.client.remember("user", "bicycle lock code", "1234", SLACK)
    space.client.remember("user", "bicycle brand", "somebody else's", STRANGER)
    newer = [{"category": "note to self", "key": f"k{n}", "value": n} for n in range(150)]
    calls = [{"tool": "remember", "arguments": one | {"channel": "slack", "sender": "U024"}} for one in newer]
    space.http.post("/v1/batch", json={"calls": calls})
    space.say("I changed the combination on my bicycle to 9876", SLACK)
    prompt = repr(model.requests[-1])
    assert ("bicycle lock code" in prompt, "bicycle brand" in prompt) == (True, False)
