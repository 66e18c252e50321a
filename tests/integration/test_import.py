"""`factbus import`, through real processes."""

import json
import subprocess

import pytest

from factbus import Place
from tests.model_double import ModelDouble
from tests.stack import FACTBUS, clean_env

CHAT = """\
25/03/2024, 09:00 - Messages and calls are end-to-end encrypted.
25/03/2024, 09:02 - Ada: My favorite color is blue
25/03/2024, 09:02 - Ada: My favorite color is green
25/03/2024, 09:03 - Bo: I live in Lisbon
25/03/2024, 09:04 - Ada: lol
"""
ADA = Place("whatsapp", "1555")


@pytest.fixture
def chat(tmp_path):
    path = tmp_path / "WhatsApp Chat with Bo.txt"
    path.write_text(CHAT)
    return path


def test_a_dry_run_needs_no_server_and_says_which_zone_it_took(chat, tmp_path):
    env = clean_env(FACTBUS_HOME=tmp_path / "none", TZ="Asia/Tokyo", LC_ALL="C")
    done = subprocess.run([FACTBUS, "import", chat, "--dry-run"], env=env, capture_output=True, text=True)
    times = [json.loads(line)["at"] for line in done.stdout.splitlines()]
    assert (done.returncode, len(times), times[0]) == (0, 4, "2024-03-25T09:02:00+09:00")
    assert "--timezone" in done.stderr


def test_importing_again_and_importing_more_double_nothing(space, chat):
    command = ("import", chat, "--person", "Ada", "--sender", ADA.sender, "--timezone", "UTC", "--json")
    first = space.run(*command)
    counts = json.loads(first.stdout)
    assert (first.returncode, counts["messages"], counts["stored"], counts["failed"]) == (0, 4, 2, 0)
    assert "4 of 4" in first.stderr
    before = space.client.facts(scope="space")
    [fact] = before.facts
    assert (fact.value, fact.handles, fact.at.isoformat()) == (
        "green",
        [ADA.handle],
        "2024-03-25T09:02:00+00:00",
    )

    assert json.loads(space.run(*command).stdout) == counts
    assert space.client.facts(scope="space") == before

    chat.write_text(CHAT + "26/03/2024, 10:00 - Ada: My favorite color is red\n")
    space.run(*command)
    versions = space.client.history(fact.category, fact.key, ADA)
    assert [version.value for version in versions] == ["red", "green", "blue"]


def test_a_groups_facts_stay_in_that_group(space, chat):
    chat.write_text(CHAT + "".join(f"25/03/2024, 10:00 - Cy: ok {n}\n" for n in range(450)))
    counts = json.loads(space.run("import", chat, "--group", "G", "--json").stdout)
    assert counts["stored"] + counts["no_facts"] + counts["noise"] == 454
    assert "Lisbon" in space.texts(Place("whatsapp", "Ada", "G"))
    assert "Lisbon" not in space.texts(Place("whatsapp", "Ada")) + space.texts(
        Place("whatsapp", "Bo", "other")
    )


def test_a_file_refused_at_its_last_line_publishes_nothing(space, tmp_path):
    path = tmp_path / "messages.jsonl"
    line = json.dumps({"channel": "sms", "sender": "1", "text": "I live in Oslo"})
    path.write_text(f"{line}\n" * 500 + line.replace("}", ', "at": "1800-01-01T00:00:00Z"}'))
    done = space.run("import", path)
    assert (done.returncode, "line 501" in done.stderr) == (1, True)
    assert (space.client.status().backlog, space.texts(scope="space")) == (0, "")


def test_a_factbus_export_is_loaded_as_records(space, tmp_path):
    space.say("I live in Oslo", ADA)
    space.client.export(tmp_path / "space.jsonl")
    counts = json.loads(space.run("import", tmp_path / "space.jsonl", "--json").stdout)
    assert counts["skipped"] > 0


def test_failed_messages_are_counted_and_fail_the_command(new_stack, chat):
    with ModelDouble() as model:
        model.mode = "rubbish"
        stack = new_stack(FACTBUS_MODEL="double", OPENAI_BASE_URL=model.url, OPENAI_API_KEY="none")
        stack.start("serve", "filter", "extract", "resolve")
        done = stack.space().run("import", chat)
    assert (done.returncode, "3 failed" in done.stdout, "factbus replay" in done.stderr) == (1, True, True)
