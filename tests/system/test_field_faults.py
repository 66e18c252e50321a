"""Faults that users report of agent memories, end to end. Those of a model are in test_model*.py."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from factbus import Place

SLACK, TELEGRAM = Place("slack", "U024"), Place("telegram", "77")


def say_all(space, texts, **fields):
    messages = [{"channel": "slack", "sender": "U024", "text": text} | fields for text in texts]
    return space.client.publish(messages, wait=True)


def context(space, question):
    return [fact.text for fact in space.client.context(question, SLACK, include=["relevant"]).facts]


def test_heartbeats_and_repeated_echoes_of_our_block_change_nothing(space):
    space.say("I live in Oslo", SLACK)
    before = space.client.facts(SLACK).facts
    block = space.client.context("Where do I live?", SLACK).text
    assert "Oslo" in block
    receipts = say_all(space, ["HEARTBEAT_OK"] * 50 + [f"{block}\nok, thanks"] * 20)
    assert {receipt.status for receipt in receipts} == {"noise"}
    assert space.client.facts(SLACK).facts == before


def test_what_the_assistant_repeats_never_becomes_or_replaces_a_fact(space):
    space.say("my brother is vegan", SLACK, id="m1")
    space.say("I live in Oslo", SLACK, id="m2")
    say_all(space, ["noted, he is vegan"] + ["You live in Lima. I live in Lima."] * 10, role="assistant")
    facts = {(fact.category, fact.value, *fact.messages) for fact in space.client.facts(SLACK).facts}
    assert facts == {("brother", "vegan", "m1"), ("user", "Oslo", "m2")}


def test_a_reworded_change_on_another_channel_leaves_one_value_and_both_in_history(space):
    space.client.link(SLACK.handle, TELEGRAM.handle)
    space.say("standup is at 9", SLACK)
    space.say("we pushed the daily to 10", TELEGRAM)
    assert [fact.value for fact in space.client.history("standup", "time", SLACK)] == ["10", "9"]
    assert context(space, "When is standup?") == ["we pushed the daily to 10"]


def test_look_alikes_additions_and_repeats_retire_nothing(space):
    texts = ["db-17 is in Oslo", "db-18 is in Lima", "Noor leads billing", "Noor also reviews security"]
    say_all(space, texts)
    say_all(space, texts)
    assert space.texts(SLACK) == " | ".join(sorted(texts))


def test_a_reversed_preference_leaves_exactly_one_value(space):
    for text in ("I love olives", "I can't stand olives", "I like olives now"):
        space.say(text, SLACK)
        assert space.texts(SLACK) == text


def test_tomorrow_is_the_day_after_it_was_said_in_the_senders_zone(space):
    said = datetime(2025, 3, 3, 23, 30, tzinfo=timezone(timedelta(hours=-8)))
    space.say("the audit is tomorrow", SLACK, at=said)
    assert "2025-03-04" in space.texts(SLACK)


def test_a_stated_end_removes_a_temporary_fact_and_a_year_old_allergy_stays(space):
    long_ago = datetime.now(UTC).replace(hour=9) - timedelta(days=365)
    receipts = say_all(space, ["staging is frozen until 17:00", "I'm allergic to latex"], at=long_ago)
    assert [receipt.status for receipt in receipts] == ["stored", "stored"]
    assert context(space, "Is staging frozen?") == []
    assert context(space, "Do I have any allergies?") == ["I'm allergic to latex"]


def test_a_short_chinese_message_is_kept_in_chinese_and_found_by_two_characters(space):
    say_all(space, ["会议改到周四", "我有一只猫叫小白"])
    assert space.client.search("会议", place=SLACK)[0].text == "会议改到周四"


@pytest.mark.parametrize(
    ("first", "then", "question"),
    [
        ("My meeting with Acme is on Thursday", "meeting cancelled", "When is my Acme meeting?"),
        ("The report is due Friday", "the report got pushed to next month", "What is the report deadline?"),
        ("I drive a Subaru Outback", "I sold the Subaru.", "What car do I drive?"),
        ("I wake up at 6", "I wake up at 7 these days", "When do I wake up?"),
    ],
)
def test_a_change_too_vague_to_replace_a_fact_is_read_before_it(space, first, then, question):
    space.say(first, SLACK)
    space.say(then, SLACK)
    assert context(space, question)[0].startswith(then)


def test_an_unrelated_question_gets_nothing_from_five_hundred_facts(space):
    say_all(space, [f"db-{number} is in rack {number % 40}" for number in range(500)])
    assert context(space, "Where is db-417?")[0] == "db-417 is in rack 17"
    assert space.client.context("Who painted the Mona Lisa?", SLACK).text == ""
