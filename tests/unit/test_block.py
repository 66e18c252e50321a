import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factbus.models import Fact
from language.tokens import estimate_tokens
from retrieval.block import CLOSE, OPEN, render, strip_blocks
from retrieval.index import Item

TRICKY = st.lists(
    st.sampled_from([OPEN, CLOSE, '"', "\\", "\n", "\u2028", "\x85", "(via ", ") "]) | st.text(max_size=5)
).map("".join)


def entry(text, channel="slack", source="Pepper"):
    fact = Fact(
        id="1", slot="1", kind="note", category="user", key="note", value=text, text=text, audience="person",
        channel=channel, version=1, at=datetime(2026, 3, 4, tzinfo=UTC), written_by="pepper", source=source,
    )  # fmt: skip
    return Item(fact, text)


def test_each_fact_is_quoted_with_its_channel_and_date():
    lines = render([entry("I'm vegan"), entry("会议改到周四", channel=None)], 400).text.splitlines()
    assert lines[2:-1] == [
        '- (via slack, 2026-03-04) "I\'m vegan"',
        '- (via Pepper, 2026-03-04) "会议改到周四"',
    ]


@pytest.mark.parametrize(("entries", "budget"), [([], 400), ([entry("I'm vegan")], 0), ([entry("hi")], 30)])
def test_the_block_is_empty_without_facts_or_room(entries, budget):
    context = render(entries, budget)
    assert (context.text, context.facts) == ("", [])


@pytest.mark.parametrize("text", ["I like long walks. ", "会议改到周四", "👍🏽", "8f3a9c01", "<"])
@pytest.mark.parametrize("budget", [70, 100, 300])
@pytest.mark.parametrize("repeats", [1, 3000])
def test_the_budget_holds_and_the_best_fact_is_always_there(text, budget, repeats):
    context = render([entry(text * repeats)] * 50, budget)
    assert estimate_tokens(context.text) <= budget
    assert len(context.facts) == context.text.count("(via ") > 0
    assert ("…" in context.text) == (repeats > 1)


def test_the_estimate_is_on_the_high_side():
    assert estimate_tokens("会议改到周四") >= 9
    assert estimate_tokens("My meeting with Acme was moved to Thursday") >= 42 / 4


def test_a_fact_too_long_for_the_rest_of_the_budget_gives_way_to_the_next():
    context = render([entry("first"), entry("long " * 500), entry("third")], 100)
    assert [fact.text for fact in context.facts] == ["first", "third"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(text=TRICKY, label=TRICKY)
def test_no_text_or_label_escapes_the_block_and_every_echo_is_removed(text, label):
    block = render([entry(text, channel=None, source=label)], 100_000).text
    _, _, line, _ = block.splitlines()
    assert "<" not in line and ">" not in line
    assert strip_blocks(f"{block}\nI moved") == strip_blocks(f"{line} I moved") == "I moved"
    assert json.loads(render([entry(text)], 100_000).text.splitlines()[2].partition(") ")[2]) == text


def test_flattened_and_cut_off_echoes_are_removed():
    block = render([entry("I'm vegan"), entry("I live in Oslo")], 400).text
    assert strip_blocks(block.replace("\n", " ")) == ""
    assert strip_blocks(block.removesuffix(CLOSE) + "I moved") == "I moved"
    assert strip_blocks(f"one {block} two {block} three").split() == ["one", "two", "three"]


@pytest.mark.parametrize(
    "text", [" I fly (via Oslo, 2026-03-04) to Lima ", '(via "' * 10_000, "(via a" * 10_000]
)
def test_other_text_is_left_as_it_is(text):
    assert strip_blocks(text) == text
