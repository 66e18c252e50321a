"""The speed benchmark's inputs, double and verdicts. Its timings are never tested."""

import json
from collections import Counter
from datetime import UTC, datetime

import pytest

from benchmarks.speed import double, texts
from benchmarks.speed.report import Line
from benchmarks.speed.timing import Figure, best, latency
from language.model import prompt, reply
from language.model.grounding import Grounding
from memory.drafts import Said


def test_the_text_is_the_same_in_every_run_and_each_question_has_one_answer():
    known = texts.statements(2000, "seed")
    assert known == texts.statements(2000, "seed") != texts.statements(2000, "other")
    assert len({one.question for one in known}) == len({one.text for one in known}) == 2000
    assert sum(text in texts.CHATTER for text in texts.noisy_chat(100)) == 50


def test_the_double_gives_both_sides_the_same_facts():
    said = texts.noisy_chat(60)
    facts = [text for text in said if text not in texts.CHATTER]

    lines = "".join(f"user: {text}\n" for text in said)
    asked = f"## Last k Messages\nuser: old\n\n## New Messages\n{lines}\n\n## Observation Date\n2026-01-01"
    assert double.answer({"messages": [{"content": asked}]}) == {"memory": [{"text": text} for text in facts]}

    turns = [Said(text, datetime(2026, 1, 1, tzinfo=UTC), "chat:ana") for text in said]
    shown = prompt.choose(turns, [], [])
    answer = double.answer({"messages": prompt.build(shown, None, False).messages})
    kept = [
        Grounding(turn, shown, [], Counter()).draft(proposal).text
        for turn, one in zip(turns, reply.parse(json.dumps(answer), range(1, len(turns) + 1)), strict=True)
        for proposal in one.facts
    ]
    assert kept == facts


def test_the_best_setting_is_the_highest_rate_or_the_shortest_time():
    assert best([Figure(1, "writes/s"), Figure(2, "writes/s")]).value == 2
    assert best([Figure(1, "ms"), Figure(2, "ms")]).value == 1
    figure = latency([n / 1000 for n in range(100, 0, -1)])
    assert (figure.value, figure.p99) == pytest.approx((50, 99))


@pytest.mark.parametrize(
    ("line", "met"),
    [
        (Line("", Figure(300, "writes/s"), Figure(100, "writes/s"), times=3), "yes"),
        (Line("", Figure(299, "writes/s"), Figure(100, "writes/s"), times=3), "**no**"),
        (Line("", Figure(1, "ms"), Figure(4, "ms"), times=2), "yes"),
        (Line("", Figure(1, "ms"), Figure(4, "ms"), times=2, also=("hits", False)), "**no**"),
        (Line("", Figure(9, "ms"), Figure(2, "ms"), within=4), "**no**"),
        (Line("", Figure(7, "ms"), Figure(2, "ms"), within=4), "yes"),
        (Line("", Figure(1, "ms"), None, times=2, also=("hits", True)), ""),
    ],
)
def test_a_target_is_met_only_when_all_of_it_was_measured_and_holds(line, met):
    assert line.cells()[-1] == met
