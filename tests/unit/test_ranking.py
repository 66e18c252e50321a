import random
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from factbus.models import Turn
from retrieval.index import Index
from retrieval.items import Item
from tests.unit.items import NOW, context_of, index_of, keyed, note, reading, relevant, searched, unit


def found(index, query, vector=None, rank=searched, **options):
    return [fact.text for fact in rank([index], query, vector, **options)]


@pytest.mark.parametrize("rank", [searched, relevant])
@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("Which meetings are running?", "The meeting runs late"),
        ("what did I buy", "I bought a kayak"),
        ("Any allergies?", "I am allergic to eggs"),
        ("cafe zurich", "Le CAFÉ est à Zürich"),
        ("会议", "会议改到周四"),
        ("我的猫叫什么", "我有一只猫叫小白"),
        ("ประชุม", "เลื่อนประชุมเป็นวันพฤหัส"),
        ("会議はいつですか", "会議は木曜日です"),
        ("회의", "회의는 목요일입니다"),
        ("बैठक", "बैठक गुरुवार को है"),
        ("где встреча", "Встреча в четверг"),
        ("Who runs IT?", "Uma heads IT"),
        ("Who is Don?", "Don's the plumber"),
    ],
)
def test_keywords_match_in_any_form_and_script(rank, query, words):
    index = index_of(note(words), note("I don't eat pork"), note("我的老板是王伟"))
    assert found(index, query, rank=rank) == [words]


@pytest.mark.parametrize("rank", [searched, relevant])
@pytest.mark.parametrize(
    "query", ["What is the capital of Peru?", "user", "note", "", "?!", "Wo ist der Zug?"]
)
def test_an_unrelated_query_finds_nothing(rank, query):
    index = index_of(note("My dog is in the garden"), note("Der Hund ist alt"), vectors=[unit(1), unit(1, 1)])
    assert found(index, query, unit(0.1, 0, 1), rank) == []


@pytest.mark.parametrize("query", ["iat", "roj", "PROJECT.IAT", "ersio", "2.1"])
def test_search_covers_category_key_value_and_parts_of_names(query):
    index = index_of(keyed("team", "lead", "Noor"), note("hello"), keyed("project.iat", "version", "2.1"))
    assert found(index, query) == ["project.iat version: 2.1"]


def test_search_looks_inside_json_values():
    entry = replace(keyed("db", "config", {"hosts": ["one\noslo"]}), words="db config")
    assert found(index_of(entry), "Oslo") == [entry.fact.text]


def test_meaning_finds_what_shares_no_word():
    index = index_of(note("I am vegan"), note("I drive a van"), vectors=[unit(1, 1), unit(0, 0, 1)])
    assert found(index, "dinner plans", unit(1), relevant) == ["I am vegan"]


def test_a_good_match_is_not_padded_with_weak_ones():
    index = index_of(note("I am vegan"), note("I own a pan"), vectors=[unit(1, 0.5), unit(0.21, 0, 1)])
    assert found(index, "diet", unit(1)) == ["I am vegan", "I own a pan"]
    assert found(index, "diet", unit(1), relevant, intent="general") == ["I am vegan"]


def test_a_request_for_advice_admits_looser_matches():
    index = index_of(note("I am vegan"), vectors=[unit(0.2, 1)])
    assert found(index, "Recommend a bistro", unit(1), relevant, intent="personal") == ["I am vegan"]
    assert found(index, "Define a bistro", unit(1), relevant, intent="general") == []


@pytest.mark.parametrize("vector", [None, unit(0, 1)])
def test_rare_keywords_together_convince_whatever_the_cosine(vector):
    crowd = [note(f"Guest{number} Walsh owns a boat") for number in range(5)]
    crowd += [note(f"Parcel {number} arrived") for number in range(400)]
    index = index_of(note("Lars Walsh just bought a purple minivan"), *crowd, vectors=[unit(1)] * 406)
    asked = "What kind of minivan does Lars Walsh keep nowadays?"
    assert found(index, asked, vector, relevant) == ["Lars Walsh just bought a purple minivan"]
    assert found(index, "Why did the Romans prize purple dye?", vector, relevant) == []


@pytest.mark.parametrize(
    "other",
    [
        keyed("meeting", "status", "cancelled", days=9),
        keyed("globex meeting", "status", "cancelled"),
    ],
)
def test_an_earlier_change_or_another_meeting_does_not_lead(other):
    index = index_of(keyed("acme meeting", "date", "Thursday", days=5), other)
    assert found(index, "Acme meeting", rank=relevant)[0] == "acme meeting date: Thursday"


def test_a_fact_without_a_vector_competes_by_keywords():
    entries = [note(f"locker {n} is broken") for n in "abc"] + [note("the locker code is 4471")]
    index = index_of(*entries, vectors=[unit(1, 1)] * 3)
    assert found(index, "locker code", unit(1))[0] == "the locker code is 4471"


def test_vectors_of_another_size_are_never_compared():
    index = index_of(note("I am vegan"), vectors=[unit(1)])
    assert found(index, "dinner", unit(1)[:4]) == []
    assert found(index, "vegan", unit(1)[:4]) == ["I am vegan"]


def test_a_vector_is_kept_only_while_the_words_stay():
    index = index_of(note("I am vegan", slot="s"), vectors=[unit(1)])
    for _ in range(5):
        index.put(note("I am vegan", slot="s", tier="cold"))
    assert found(index, "dinner", unit(1)) == ["I am vegan"]
    index.put(note("I drive a van", slot="s"))
    assert (len(index), found(index, "vegan", unit(1))) == (1, [])


def test_expired_removed_and_filtered_facts_never_appear():
    index = index_of(
        note("tea expired", expires_at=NOW),
        note("tea removed"),
        note("tea cold", tier="cold", expires_at=datetime.now(UTC) + timedelta(1)),
        keyed("Drinks", "tea", "oolong", sessions=["s1"]),
    )
    index.remove("tea removed")
    assert sorted(found(index, "tea")) == ["Drinks tea: oolong", "tea cold"]
    assert (
        found(index, "tea", tier="cold") == found(index, "tea", rank=relevant, session="s1") == ["tea cold"]
    )
    assert found(index, "tea", category="DRINKS") == ["Drinks tea: oolong"]


def test_tier_only_breaks_ties():
    index = index_of(note("green tea", tier="cold"), note("black tea"))
    assert found(index, "tea") == ["black tea", "green tea"]
    assert found(index, "green tea") == ["green tea", "black tea"]


def test_two_indexes_rank_as_one():
    mine, fleet = index_of(note("the wifi is slow")), index_of(keyed("office", "wifi name", "guest"))
    facts = searched([mine, Index(), fleet], "office wifi")
    assert [fact.text for fact in facts] == ["office wifi name: guest", "the wifi is slow"]


@pytest.mark.parametrize(
    ("query", "older", "newer"),
    [
        ("When is standup?", "standup is at 9", "from next sprint on we hold standup at 10"),
        ("When is the team standup?", "the team standup is at 9", "standup moved to 10"),
    ],
)
def test_the_newer_of_two_notes_on_one_thing_comes_first(query, older, newer):
    assert found(index_of(note(older, days=9), note(newer)), query, limit=1) == [newer]


def test_the_newest_of_many_updates_comes_first():
    entries = [note(f"I have read {n} books" + " so far" * (n == 8), days=20 - n) for n in range(9)]
    assert found(index_of(*entries), "How many books have I read?")[0] == "I have read 8 books so far"


@pytest.mark.parametrize(
    ("query", "older", "newer"),
    [
        ("where is db-17", "db-17 is in Oslo", "db-18 moved to Lima"),
        ("acme meeting", "The Acme meeting is on Monday", "The Globex meeting moved to Friday"),
        ("my favourite colour", "my favourite colour is blue", "my favourite food is pizza"),
    ],
)
def test_a_newer_lookalike_does_not_come_first(query, older, newer):
    assert found(index_of(note(older, days=9), note(newer)), query)[0] == older


def test_the_named_speaker_or_the_asker_is_favoured():
    index = index_of(note("my car is red", speaker="Ann", days=5), note("my car is blue", speaker="Bo"))
    assert found(index, "Ann's car", asker="slack:Bo")[0] == "my car is red"
    assert found(index, "my car", asker="slack:Ann")[0] == "my car is red"
    assert found(index, "my car", asker="slack:Bo")[0] == "my car is blue"


def test_a_named_date_favours_what_was_said_then():
    index = index_of(note("I cooked dal", days=80), note("I cooked pho"))
    assert found(index, "What was I cooking in March?")[0] == "I cooked dal"


def test_an_answer_gains_from_the_turn_before_it():
    turns = {
        "2": "it was rain",
        "9": "tell me of your hiking trip",
        "10": "it was steep",
        "30": "it was late",
    }
    fillers = [note(f"filler {n}", messages=[str(n)]) for n in (3, 4, 11, 12)]
    entries = [note(words, messages=[number]) for number, words in turns.items()]
    index = index_of(*entries, *fillers, vectors=[unit(1, 2)] * 4)
    assert found(index, "hiking trip", unit(1))[:2] == ["tell me of your hiking trip", "it was steep"]


def test_one_message_does_not_fill_the_top_places():
    entries = [note(f"tea {kind}", messages=["1"]) for kind in ("green", "black", "white")]
    assert found(index_of(*entries, note("tea", messages=["2"], days=3)), "tea").index("tea") < 2


def test_results_depend_only_on_what_is_held():
    chance = random.Random(1)
    vocabulary = ["tea", "jazz", "oslo", "kayak", "audit", "rain"]
    entries = [
        note(" ".join(chance.sample(vocabulary, 2)), slot=str(n), days=n % 3, messages=[str(n // 2)])
        for n in range(400)
    ]
    vectors = {entry.fact.slot: unit(*(chance.random() for _ in range(4))) for entry in entries}
    fresh, churned = index_of(*entries[:300]), index_of(*chance.sample(entries, 400))
    for entry in chance.choices(entries, k=700):
        churned.put(entry)
    for entry in entries[300:]:
        churned.remove(entry.fact.slot)
    for slot, vector in vectors.items():
        fresh.set_reading(slot, reading(vector))
        churned.set_reading(slot, reading(vector))
    for query in vocabulary:
        for vector in (None, unit(1)):
            expected = searched([fresh], query, vector, limit=20)
            assert len(expected) == 20
            assert searched([churned], query, vector, limit=20) == expected


def test_memory_stays_bounded_under_churn():
    index = index_of(*(note(f"fact {n}") for n in range(10)))
    tracemalloc.start()
    for n in range(3000):
        index.put(note(f"value {n % 50}", slot=f"s{n}", messages=[str(n)], sessions=[str(n)]))
        index.set_reading(f"s{n}", reading(unit(1)))
        index.remove(f"s{n}")
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 100_000


def test_the_question_at_the_end_of_a_long_turn_counts():
    query = "lorem ipsum " * 5000 + "where is the kayak?"
    assert found(index_of(note("the kayak is in the shed")), query) == ["the kayak is in the shed"]


@pytest.mark.parametrize(("newer", "shown"), [("locker", False), ("badge", True)])
def test_an_assistants_turn_is_left_out_only_for_a_new_value_of_what_it_spoke_of(newer, shown):
    text = "Your locker is number 41"
    turn = Turn(receipt="r", channel="slack", sender="a", role="assistant", at=NOW - timedelta(2), text=text)
    index = index_of(Item("r", turn, text, "assistant"), keyed("user", newer, "77", supersedes="older"))
    assert (text in context_of([index], "locker number 41").text) == shown
