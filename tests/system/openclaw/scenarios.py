"""The plugin in the real OpenClaw gateway: `make test-openclaw`.

A run leaves its hook calls in `recorded.json` in pytest's temporary folder, to replace the one beside this file.
"""

import json

import pytest

from factbus import Place
from tests.stack import eventually
from tests.system.openclaw.gateway import GROUP, LINKED, OWNER, PATIENCE, STRANGER, Gateway
from tests.system.openclaw.mocks import Model, Telegram

pytestmark = pytest.mark.timeout(900)

AT_HOME = Place("openclaw", "owner")
QUESTION = "When is my Acme meeting?"
MEETING = ("factbus_search", {"query": "Acme meeting"})


@pytest.fixture(scope="module")
def space(stack):
    return stack.space()


@pytest.fixture(scope="module")
def gateway(space, tmp_path_factory):
    tokens = {"MAIN_TOKEN": space.token("main"), "SCOUT_TOKEN": space.token("scout")}
    settings = {"url": space.stack.url, "token": "${MAIN_TOKEN}", "tokens": {"scout": "${SCOUT_TOKEN}"}}
    with Model() as model, Telegram() as telegram:
        gateway = Gateway(tmp_path_factory.mktemp("openclaw"), model, telegram, **tokens)
        # A busy test machine must not turn into a missing fact, least of all where none is expected.
        gateway.install(settings | {"agentNames": {"scout": "Scout"}, "timeoutMs": 30_000})
        with gateway:
            gateway.local("agent:main:first", "My meeting with Acme was moved to Thursday", name="http")
            learned(space, AT_HOME, "Thursday")
            yield gateway
    assert "factbus: " not in gateway.output.read_text()


def learned(space, place, word):
    eventually(lambda: word in space.texts(place))


def result(requests):
    return [message["content"] for message in requests[-1]["messages"] if message["role"] == "tool"][-1]


def test_a_fact_said_in_one_session_reaches_the_model_in_another(gateway):
    requests = gateway.local("agent:scout:second", QUESTION)
    assert "Thursday" in str(requests)
    assert {"factbus_remember", "factbus_inbox"} <= {
        tool["function"]["name"] for tool in requests[0]["tools"]
    }
    requests = gateway.chat(OWNER, QUESTION, call=MEETING, name="owner")
    assert "Thursday" in str(requests[0])
    assert "Thursday" in result(requests)


@pytest.mark.parametrize(
    ("name", "sender", "group"),
    [
        ("stranger", STRANGER, None),
        ("linked", LINKED, None),
        ("owner in group", OWNER, GROUP),
        ("stranger in group", STRANGER, GROUP),
    ],
)
def test_a_second_sender_and_a_group_never_get_it(gateway, name, sender, group):
    requests = gateway.chat(sender, QUESTION, group, call=MEETING, name=name)
    assert json.loads(result(requests)) == {"facts": []}
    assert "Thursday" not in str(requests)


def test_two_agents_conflict_on_a_key_and_one_is_warned(gateway):
    def remember(agent, value):
        call = "factbus_remember", {"category": "project.iat", "key": "version", "value": value}
        return json.loads(result(gateway.local(f"agent:{agent}:work", "ok", call=call)))

    assert remember("main", "2.0")["warning"] is None
    second = remember("scout", "2.1")
    assert "that main wrote" in second["warning"]
    assert (second["fact"]["written_by"], second["fact"]["source"]) == ("scout", "Scout")


def test_only_the_owner_writes_shared(gateway, space):
    call = "factbus_remember", {"category": "office", "key": "floor", "value": "third", "shared": True}
    assert "`shared` is refused" in result(gateway.chat(STRANGER, "ok", call=call))
    assert space.texts() == ""
    gateway.chat(OWNER, "ok", call=call)
    assert "third" in space.texts()


def test_cron_and_heartbeats_act_as_the_owner(gateway):
    cron = ["cron", "add", "--name", "t", "--at", "5s", "--session", "isolated", "--no-deliver"]
    commands = {
        "cron": [*cron, "--agent", "main", "--message", QUESTION],
        "heartbeat": ["system", "event", "--text", "check", "--mode", "now"],
    }
    for name, command in commands.items():
        requests = gateway.turn(lambda command=command: gateway.command(*command), call=MEETING, name=name)
        assert "Thursday" in result(requests)


def test_the_terminal_is_the_owner(gateway):
    command = ["agent", "--session-key", "agent:main:cli", "-m", QUESTION]
    assert "Thursday" in str(gateway.turn(lambda: gateway.command(*command), name="command line"))


def test_the_agents_reply_is_kept_as_a_turn(gateway, space):
    gateway.local("agent:main:tents", "Which tent should I buy?")
    eventually(lambda: "assistant" in [turn.role for turn in space.client.context("continue", AT_HOME).turns])


def test_a_message_sent_during_a_turn_is_captured(gateway, space):
    def write_twice():
        asked = len(gateway.model.requests)
        gateway.model.released.clear()
        gateway.telegram.write(STRANGER, "hello")
        eventually(lambda: len(gateway.model.requests) > asked, PATIENCE)
        gateway.telegram.write(STRANGER, "I live in Lisbon")
        try:
            learned(space, Place("telegram", str(STRANGER)), "Lisbon")
        finally:
            gateway.model.released.set()

    gateway.turn(write_twice)
    assert "Lisbon" not in space.texts(AT_HOME)


# Last, and in this order: agents go on answering each other after these, the second pair for longest.
@pytest.mark.parametrize(
    ("name", "tool", "arguments"),
    [
        ("subagent", "sessions_spawn", {"task": QUESTION}),
        (
            "other agent",
            "sessions_send",
            {"sessionKey": "agent:main:work", "message": QUESTION, "timeoutSeconds": 0},
        ),
    ],
)
def test_a_turn_that_an_agent_began_is_not_the_owners(gateway, name, tool, arguments):
    start = len(gateway.model.requests)
    call = "tool_call", {"id": tool, "args": arguments}
    gateway.local(f"agent:main:{tool}", f"use {tool}", call=call, cue=f"use {tool}", name=name, runs=2)
    eventually(lambda: any(map(is_asked, gateway.model.requests[start:])), PATIENCE)
    assert "Thursday" not in str(gateway.model.requests[start:])


def is_asked(request):
    return any(message["role"] == "user" and QUESTION in str(message) for message in request["messages"])
