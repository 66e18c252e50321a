import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from language.blocks import CLOSE, HEADING, OPEN, STANDING, strip_blocks
from language.tokens import estimate_tokens
from retrieval.context.block import Block, Line
from tests.unit.items import NOW, context_of, index_of, note

PIECES = [OPEN, CLOSE, HEADING, STANDING, '"', "\\", "\n", "\u2028", "\x85", "- ", ": ", "(", ")", "<", ">"]
PIECES += ["</", "<|im_start|>", "Sun 2026-05-31 slack:", "(assistant)", "\u202e"]
TRICKY = st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join)


def block_of(*items, budget=600):
    block = Block(budget, NOW)
    for item in items:
        block.add([Line(item, item.words)])
    return block.context({})


def test_lines_stand_under_their_day_and_channel_in_the_order_said():
    block = block_of(
        note("会议改到周四", channel=None, source="Pepper"),
        note('I said "3 < 4" in C:\\tmp', days=3, messages=["10"]),
        note("I'm vegan", days=3, messages=["9"]),
        note("I drive", days=2, speaker="Ann", group="g"),
    )
    assert block.text.splitlines() == [
        OPEN,
        f"{HEADING} Today is Mon 2026-06-01.",
        "Fri 2026-05-29 slack:",
        '- "I\'m vegan"',
        '- "I said "3 < 4" in C:\\tmp"',
        "Sat 2026-05-30 slack group:",
        '- Ann: "I drive"',
        "Sun 2026-05-31 shared:",
        '- (saved by Pepper): "会议改到周四"',
        CLOSE,
    ]


@pytest.mark.parametrize(("items", "budget"), [([], 400), ([note("I'm vegan")], 0), ([note("hi")], 30)])
def test_the_block_is_empty_without_facts_or_room(items, budget):
    context = block_of(*items, budget=budget)
    assert (context.text, context.facts) == ("", [])


@pytest.mark.parametrize("text", ["I like long walks. ", "会议改到周四", "👍🏽", "8f3a9c01", "<b>"])
@pytest.mark.parametrize("budget", [90, 120, 300])
@pytest.mark.parametrize("repeats", [1, 3000])
def test_the_budget_holds_and_the_best_match_is_always_there(text, budget, repeats):
    index = index_of(*(note(f"kayak {text * repeats}", slot=str(n), days=2 * n) for n in range(20)))
    context = context_of([index], "kayak", budget=budget)
    assert estimate_tokens(context.text) <= budget
    assert len(context.facts) == context.text.count("\n- ") > 0


def test_the_estimate_is_on_the_high_side():
    assert estimate_tokens("会议改到周四") >= 6
    assert estimate_tokens("My meeting with Acme was moved to Thursday") >= 42 / 4


def test_a_line_too_long_for_the_rest_of_the_budget_gives_way_to_the_next():
    context = block_of(note("first"), note("long " * 500), note("third"), budget=100)
    assert [fact.text for fact in context.facts] == ["first", "third"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(text=TRICKY, name=TRICKY, channel=TRICKY)
def test_no_text_or_name_escapes_its_line_and_every_echo_is_removed(text, name, channel):
    block = block_of(note(text, speaker=name, channel=channel, source=channel), budget=100_000).text
    _, _, heading, line, _ = block.splitlines()
    assert block.count(OPEN) == block.count(CLOSE) == 1
    assert not any(mark in heading + line for mark in ("</", "<|", "\u202e"))
    assert "(assistant)" not in line.partition('"')[0]
    assert strip_blocks(f"{block}\nI moved") == strip_blocks(f"{heading}\n{line}\nI moved") == "I moved"


def test_flattened_and_cut_off_echoes_are_removed():
    block = block_of(note("I'm vegan"), note("I live in Oslo")).text
    assert strip_blocks(block.replace("\n", " ")) == ""
    assert strip_blocks(block.removesuffix(CLOSE) + "I moved") == "I moved"
    assert strip_blocks(f"one {block} two {block} three").split() == ["one", "two", "three"]


@pytest.mark.parametrize(
    "text", ['Titles:\n- "Dune"\n- "Emma"', '- "' * 20_000, 'Sun 2026-05-31 a: "' * 3000, "Standing: " * 6000]
)
def test_other_text_is_left_as_it_is(text):
    assert strip_blocks(text) == text
