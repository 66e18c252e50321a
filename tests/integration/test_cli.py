"""The command line, the examples, and the streams as other programs use them."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from cli.local.binaries import binaries
from cli.local.child import free_port
from factbus import Conflict, Place
from storage.migrate import migrate
from tests.stack import FACTBUS, clean_env, eventually, new_database

EXAMPLES = Path(__file__).parents[2] / "examples"
ADA = ("--channel", "slack", "--sender", "ada")


def output(space, *arguments, **options):
    done = space.run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_person_says_links_watches_and_asks(space):
    token = output(space, "token", "create", "pepper", "--space", space.name).removesuffix("\n")
    output(space, "link", "slack:ada", "whatsapp:1555")
    env = clean_env(FACTBUS_URL=space.stack.url, FACTBUS_TOKEN=token)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([FACTBUS, "watch", "--json", *ADA], env=env, **pipes) as watch:
        assert "watching" in watch.stderr.readline()
        said = output(
            space, "say", "I live in Tromsø", "--channel", "whatsapp", "--sender", "1555", token=token
        )
        assert json.loads(watch.stdout.readline())["fact"]["value"] == "Tromsø"
        watch.terminate()
    assert said.startswith("stored")
    assert "Tromsø" in output(space, "context", "Where do I live?", *ADA, token=token)


def test_the_context_and_the_facts_show_what_is_standing_and_which_days_are_meant(space):
    output(space, "say", "the roofer comes on Friday", "--at", "2026-03-04T12:00+01:00", *ADA)
    output(space, "say", "I recommend slate tiles", "--role", "assistant", *ADA)
    plate = output(space, "remember", "car", "plate", "KL 204", "--standing", *ADA)
    assert "person, standing," in plate
    assert "about 2026-03-06," in output(space, "search", "roofer", "--since", "2026-03-05", *ADA)
    assert output(space, "search", "roofer", "--since", "2026-03-09", *ADA) == "nothing is known\n"

    def shown(*arguments):
        block = output(space, "context", *arguments, *ADA)
        return [word for word in ("KL 204", "roofer", "slate") if word in block]

    tomorrow = ("What do I have tomorrow?", "--at", "2026-03-05T12:00+01:00")
    assert shown(*tomorrow) == ["KL 204", "roofer"]
    assert shown(*tomorrow, "--include", "relevant") == ["roofer"]
    assert shown("--include", "standing") == ["KL 204"]
    assert "slate" in shown("Which tiles did you recommend?")
    output(space, "correct", plate.split()[-1].rstrip(")"), "--no-standing", *ADA)
    assert shown("--include", "standing") == []
    assert "such as 2026-03-06" in space.run("search", "roofer", "--since", "Friday").stderr


def test_the_demo_shows_all_that_it_sets_out_to():
    done = subprocess.run([FACTBUS, "demo"], env=clean_env(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Standing:" in done.stdout


def test_every_tool_has_a_command(space):
    space.agent("tony")
    assert "= 1.10" in output(space, "remember", "project.iat", "version", "1.10", "--ttl", 600)
    output(space, "remember", "project.iat", "version", '{"major": 2}', "--if-version", 1)
    assert json.loads(output(space, "recall", "project.iat", "version", "--json"))["fact"]["value"] == {
        "major": 2
    }
    assert len(output(space, "history", "project.iat", "version").splitlines()) == 2
    assert "project.iat" in output(space, "search", "iat", "--limit", 1)
    assert output(space, "forget", "project.iat", "version") == "forgotten\n"
    output(space, "know", "api", "depends on", "db")
    assert "api --depends on--> db" in output(space, "ask", "db", "--direction", "in")
    output(space, "send", "root", "hello \x1b[2J")
    assert "root: hello \\x1b[2J" in output(space, "inbox", "--unread-only")
    assert "forget project.iat / version" in output(space, "audit", "--key", "version")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["context", "x", "--channel", "slack"], "both `channel` and `sender`"),
        (["remember", "a", "b", "c", "--if-version", "7"], "current version is 0"),
        (["token", "create", "x", "--space", "a b"], "--space"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(space, arguments, cause):
    done = space.run(*arguments)
    assert (done.returncode, len(done.stderr.splitlines()), cause in done.stderr) == (1, 1, True)


def test_status_metrics_and_doctor_tell_how_it_is(space):
    space.say("I live in Oslo", Place("slack", "ada"))
    status = json.loads(output(space, "status", "--json"))
    assert (status["tiers"]["hot"], {stage["consumers"] for stage in status["stages"]}) == (1, {1})
    samples = [
        one
        for family in text_string_to_metric_families(space.http.get("/metrics").text)
        for one in family.samples
    ]
    assert ("factbus_facts", {"space": space.name, "tier": "hot"}, 1) in [sample[:3] for sample in samples]
    assert [line[:2] for line in output(space, "doctor").splitlines()] == ["ok"] * 5


def test_the_doctor_says_how_to_fix_each_fault():
    nowhere = f"127.0.0.1:{free_port()}"
    env = clean_env(
        DATABASE_URL=f"postgresql://{nowhere}/x",
        REDIS_URL=f"redis://{nowhere}",
        FACTBUS_MODEL="m",
        OPENAI_BASE_URL=f"http://{nowhere}/v1",
        FACTBUS_EMBEDDER_URL=f"http://{nowhere}/v1",
    )
    done = subprocess.run([FACTBUS, "doctor", "--json"], env=env, capture_output=True, text=True)
    checks = json.loads(done.stdout)["checks"]
    fixes = ["DATABASE_URL", "REDIS_URL", "REDIS_URL", "OPENAI_BASE_URL", "FACTBUS_EMBEDDER"]
    assert [(check["ok"], fix in check["detail"]) for check, fix in zip(checks, fixes, strict=True)] == [
        (False, True)
    ] * 5
    assert done.returncode == 1


def test_the_version_is_the_installed_one():
    shown = subprocess.run(
        [FACTBUS, "--version"], env=clean_env(), capture_output=True, text=True, check=True
    )
    assert shown.stdout == f"factbus {version('factbus-server')}\n"


def test_migrations_are_safe_at_once_and_refuse_a_newer_database(postgres):
    url = new_database(postgres.url)
    with ThreadPoolExecutor(6) as threads:
        assert sorted(map(bool, threads.map(migrate, [url] * 6))) == [False] * 5 + [True]
    with psycopg.connect(url) as connection:
        connection.execute("INSERT INTO factbus.migrations VALUES ('9999_later.sql')")
    with pytest.raises(Conflict, match="newer Factbus"):
        migrate(url)


def test_the_examples_run(space):
    env = clean_env(FACTBUS_URL=space.stack.url, FACTBUS_TOKEN=space.token("example"))
    command = [sys.executable, EXAMPLES / "agent.py", "terminal", "ada"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as agent:
        assert agent.stdout.readline() == "knows: []\n"
        lines = "ada: I live in Oslo\nbob: I live in Rome\nada: lol\nada: I live in Lima\n"
        said = subprocess.check_output(
            [sys.executable, EXAMPLES / "adapter.py"], env=env, input=lines, text=True
        )
        known = [agent.stdout.readline() for _ in range(2)]
        agent.terminate()
    assert [line.split()[0] for line in said.splitlines()] == ["stored", "stored", "noise", "stored"]
    assert known == ["knows: ['I live in Oslo']\n", "knows: ['I live in Lima']\n"]
    assert all(len(example.read_text().splitlines()) < 30 for example in EXAMPLES.glob("*.py"))


def test_redis_cli_can_publish_and_read_facts(new_stack):
    def redis_cli(*command):
        program = [binaries() / "redis-cli", "--no-auth-warning", "-2", "--json", "-u", stack.redis_url]
        return json.loads(subprocess.check_output([*program, *command], text=True))

    stack, key = new_stack(), "ghp_" + "a1B2" * 9
    said = {"channel": "irc", "sender": "ada", "text": f"My laptop token is {key}"}
    for space, data in [
        ("default", f'{{"text": "{key}"'),
        ("default", json.dumps(said | {"colour": "red"})),
        ("nowhere", json.dumps(said)),
        ("default", json.dumps(said)),
        ("default", json.dumps(said | {"text": "I live in Oslo"})),
    ]:
        redis_cli("XADD", "factbus:inbound", "*", "space", space, "agent", "bridge", "data", data)
    stack.start("all")
    eventually(
        lambda: stack.redis.xlen("factbus:dead") == 3 and "Oslo" in str(stack.redis.xrange("factbus:facts"))
    )
    [[_, entries]] = redis_cli("XREAD", "STREAMS", "factbus:facts", "0")
    fields = dict(zip(entries[-1][1][::2], entries[-1][1][1::2], strict=True))
    fact = json.loads(fields["data"])["fact"]
    assert (fields["space"], fields["scope"], fact["value"], fact["written_by"]) == (
        "default",
        "space",
        "Oslo",
        "bridge",
    )
    eventually(lambda: not stack.redis.xlen("factbus:inbound"))
    assert key not in stack.everything_stored() + stack.log_text()
