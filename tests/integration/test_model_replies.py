"""Changes and look-alikes, with replies that a capable model wrote from each dumped request alone."""

import json
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.quality.retirement import retired
from benchmarks.quality.run import Run
from tests.model_double import messages_of

PAIRS = [
    json.loads(line) for line in Path(__file__).with_name("model_replies.jsonl").read_bytes().splitlines()
]


def test_each_change_is_retired_and_no_look_alike(model_stack, model):
    replies = {pair[which]: pair[f"to_{which}"] for pair in PAIRS for which in ("old", "new")}
    verdicts = {pair["new"]: pair.get("to_check") for pair in PAIRS}
    model.reply = lambda body: json.dumps(replies[messages_of(body)[0]["text"]])
    model.check = lambda asked: json.dumps(verdicts[asked["later"]])
    found = retired(Run(model_stack.space().client, []), PAIRS, datetime(2027, 1, 4, 12, tzinfo=UTC))
    assert [pair["new"] for pair, gone in zip(PAIRS, found, strict=True) if gone != pair["retires"]] == []
