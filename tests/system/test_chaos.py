"""The short form of the fault run, and the proof that its checker can fail."""

import sys

import pytest
from msgspec.structs import replace

from tests.system.chaos.run import SHORT, run

pytestmark = pytest.mark.timeout(400)

PLANTED = (sys.executable, "-m", "tests.system.chaos.planted")


async def test_every_promise_holds_under_faults(tmp_path):
    report = await run(SHORT, 1, tmp_path)
    assert report.problems == []
    assert report.struck.total() == len(SHORT.process_faults) + len(SHORT.server_faults) + SHORT.restore
    assert report.figures["entries taken over"] and report.figures["of them compare-and-set"]
    assert report.figures["messages from a fast clock"]


async def test_the_checker_catches_an_ack_before_commit(tmp_path):
    plan = replace(
        SHORT,
        messages=150,
        writes=0,
        process_faults=(("kill", "messages"),),
        server_faults=(),
        restore=False,
        copies=False,  # another copy could make up for the one that is lost
        probes=0,
        command=(*PLANTED, "ack"),
    )
    report = await run(plan, 1, tmp_path)
    assert any(problem.startswith("lost receipts") for problem in report.problems), report.problems


async def test_the_checker_catches_a_turn_of_another_audience_and_a_reply_with_deleted_words(tmp_path):
    plan = replace(
        SHORT,
        messages=200,
        writes=0,
        process_faults=(("freeze", "serve"),),
        freeze=0,
        server_faults=(),
        restore=False,
        command=(*PLANTED, "turns"),
    )
    report = await run(plan, 1, tmp_path)
    assert {problem.partition(":")[0] for problem in report.problems} == {"leak", "removed words"}
