"""The OpenClaw plugin, on a real Factbus, against hook calls that were recorded from the real gateway."""

import runpy
import shutil
import socket
from contextlib import ExitStack

import pytest

from cli.local.child import free_port
from factbus import Place
from tests.stack import clean_env, eventually
from tests.system.openclaw.gateway import IDENTITIES
from tests.system.openclaw.programs import PLUGIN, any_node
from tests.system.openclaw.replay import Host, Turn

OWNER, STRANGER = Place("openclaw", "owner"), Place("telegram", "222")
OWNER_IN_GROUP = Place("telegram", "111", "-1001")
ACCESS = {"plugins": {"entries": {"factbus": {"hooks": {"allowConversationAccess": True}}}}}
MOVED, WHEN = "My meeting with Acme was moved to Thursday", "When is my Acme meeting?"
CITY = {"category": "user", "key": "city"}
MAIN = {"sessionKey": "agent:main:main"}
SLACK = {"channel": "slack", "senderId": "U1", "chatId": "D9"}
ALICE = Place("openclaw", "alice")
GROUPS_IN_MAIN = {"bindings": [{"session": {"groupScope": "main"}}]}


def owners(*handles):
    return {"commands": {"ownerAllowFrom": handles}}


def beats(**heartbeat):
    return {"agents": {"defaults": {"heartbeat": heartbeat}}}


def key(rest):
    return {"sessionKey": f"agent:main:{rest}"}


# The recorded turn, changes to it and to OpenClaw's configuration, and the place that it must have.
SPOKEN = {
    "owner": ("owner", {}, {}, OWNER),
    "owner in the main session": ("owner", MAIN, {}, OWNER),
    "command line": ("command line", {}, {}, OWNER),
    "stranger": ("stranger", {}, {}, STRANGER),
    "stranger in the main session": ("stranger", MAIN, {}, STRANGER),
    "everyone is let in": ("stranger", {}, owners("*", "telegram:*"), STRANGER),
    "an owner's id on another channel": ("stranger", {}, owners("slack:222", 222), STRANGER),
    "a link named owner": (
        "stranger",
        {},
        {"session": {"identityLinks": {"owner": ["telegram:222"]}}},
        STRANGER,
    ),
    "linked": ("linked", {}, {}, ALICE),
    "linked to the owner": ("linked", {}, owners("slack:U1"), OWNER),
    "direct by its flag alone": ("stranger", MAIN | SLACK, {}, ALICE),
    "owner in a group": ("owner in group", {}, {}, OWNER_IN_GROUP),
    "a group's topic": ("owner in group", key("telegram:group:-1001:topic:7"), {}, OWNER_IN_GROUP),
    "a group in the main session": ("owner in group", MAIN, {}, OWNER_IN_GROUP),
    "a group with no flag": ("owner in group", MAIN | {"isGroup": None}, {}, OWNER_IN_GROUP),
    "a group with no title": ("owner in group", MAIN | {"isGroup": False}, GROUPS_IN_MAIN, OWNER_IN_GROUP),
    "a Slack thread": (
        "owner in group",
        SLACK | key("slack:channel:c1:thread:1.2"),
        {},
        Place("slack", "U1", "C1"),
    ),
    "no sender in a group": (
        "http",
        key("telegram:group:-1001"),
        {},
        Place("telegram", "openclaw-owner", "-1001"),
    ),
}
UNSPOKEN = {
    "cron": ("cron", {}, {}, OWNER),
    "heartbeat": ("heartbeat", {}, {}, OWNER),
    "heartbeat in the owner's session": ("heartbeat", key("telegram:direct:111"), {}, OWNER),
    "heartbeat in a stranger's session": ("heartbeat", key("telegram:direct:222"), {}, None),
    "heartbeat sent to the owner": ("heartbeat", {}, beats(target="telegram", to="111"), OWNER),
    "heartbeat sent to a group": ("heartbeat", {}, beats(target="telegram", to="-1001"), None),
    "no sender on a chat channel": ("http", {"channel": "telegram"}, {}, None),
    "webhook": ("cron", key("hook:mail"), {}, None),
    "other agent": ("other agent", {"run": 1}, {}, None),
    "subagent": ("subagent", {"run": 1}, {}, None),
}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    node, copies = any_node(), [shutil.copytree(PLUGIN, tmp_path_factory.mktemp("copy") / "p") for _ in "12"]
    return lambda *arguments: Host(node, copies, *arguments)


@pytest.fixture
def host(start, space):
    def make(config=None, **settings):
        # A busy test machine must not turn into a missing fact.
        settings = {"url": space.stack.url, "token": "${MAIN}", "timeoutMs": 30_000} | settings
        settings = {name: value for name, value in settings.items() if value is not None}
        return hosts.enter_context(start(IDENTITIES | ACCESS | (config or {}), settings, env))

    env = clean_env(MAIN=space.token("main"))
    with ExitStack() as hosts:
        yield make


def captured(space):
    """The places of the messages that were published."""
    eventually(lambda: not space.client.status().backlog)
    rows = space.stack.sql("SELECT body FROM factbus.messages WHERE space = %s", space.name)
    said = [body["message"] for (body,) in rows]
    return [Place(message["channel"], message["sender"], message.get("group")) for message in said]


def test_the_generated_files_are_current():
    for path, text in runpy.run_path(str(PLUGIN / "generate.py"))["generated"]().items():
        assert path.read_text() == text, "run `.venv/bin/python openclaw/generate.py`"


def test_what_the_owner_says_reaches_the_owners_other_turns_alone(host, space):
    plugin, said = host(), Turn("http", MOVED)
    plugin.play(said)
    eventually(lambda: "Thursday" in space.texts(OWNER))
    for name in ["owner", "command line", "cron", "heartbeat"]:
        assert "Thursday" in plugin.play(Turn(name, WHEN)), name
    for name in ["stranger", "linked", "owner in group", "stranger in group"]:
        assert plugin.play(Turn(name, WHEN)) == "", name
    # The transcript has it already, until the same key gets a new one.
    assert plugin.play(Turn("http", WHEN, sessionId=said.prompt["ctx"]["sessionId"])) == ""
    assert "Thursday" in plugin.play(Turn("http", WHEN))
    assert plugin.log == ""


@pytest.mark.parametrize("case", SPOKEN | UNSPOKEN)
def test_capture_context_and_tools_share_the_turns_place(host, space, case):
    name, changes, config, place = (SPOKEN | UNSPOKEN)[case]
    space.client.remember("zebra", "stripes", "ninety", place)
    plugin, turn = host(config), Turn(name, "How many stripes has the zebra?", **changes)
    assert "ninety" in plugin.begin(turn)
    assert captured(space) == [place] * (case in SPOKEN)
    reply = plugin.call(turn, "remember", category="zebra", key="stripes", value="eighty")
    if place:
        assert reply["fact"]["version"] == 2
    else:
        assert "belongs to no person" in reply["error"]
        assert space.texts(scope="space") == "zebra stripes: ninety"


@pytest.mark.parametrize("name", ["owner", "owner in group"])
def test_a_reply_is_captured_as_the_assistants_and_read_from_another_session(host, space, name):
    plugin, turn = host(), Turn(name, "Which tent should I buy?")
    reply = [{"type": "thinking", "thinking": "a cheap one"}, {"type": "text", "text": "Buy the Vango tent."}]
    turn.end["event"]["messages"] = [
        {"role": "assistant", "content": "An earlier word on a tent."},
        {"role": "user", "content": "Which tent should I buy?"},
        {"role": "assistant", "content": reply},
    ]
    plugin.play(turn)
    assert len(captured(space)) == 2
    block = plugin.play(Turn(name, "Which tent did you recommend?"))
    assert '- (assistant): "Buy the Vango tent."' in block
    assert "cheap" not in block and "earlier" not in block
    assert "Vango" not in plugin.play(Turn("stranger", "Which tent did you recommend?"))


def test_silence_a_failed_run_and_an_overheard_reply_are_not_captured(host, space):
    plugin = host()
    for text, success, overheard in [
        ("NO_REPLY", True, False),
        ("Oops", False, False),
        ("Hi both", True, True),
    ]:
        turn = Turn("owner", "ok", **MAIN)
        turn.end["event"] |= {"success": success, "messages": [{"role": "assistant", "content": text}]}
        plugin.begin(turn)
        if overheard:
            plugin.send(Turn("stranger", "hello", **MAIN).dispatch)
        plugin.send(turn.end)
    eventually(lambda: STRANGER in captured(space))
    assert captured(space).count(OWNER) == 3


def test_a_turn_of_nobodys_reads_no_private_fact(host, space):
    space.say(MOVED, OWNER)
    plugin = host()
    for name, changes, _, _ in [UNSPOKEN["other agent"], UNSPOKEN["subagent"]]:
        turn = Turn(name, WHEN, **changes)
        assert plugin.call(turn, "search", query="Acme") == {"facts": []}, "with no hook access"
        assert plugin.begin(turn) == ""
        assert plugin.call(turn, "search", query="Acme") == {"facts": []}


def test_tools_find_the_place_with_no_turn(host, space):
    plugin = host()
    for name, place in [("http", OWNER), ("stranger", STRANGER), ("owner in group", OWNER_IN_GROUP)]:
        plugin.call(Turn(name, ""), "remember", **CITY, value=name)
        assert space.client.recall(**CITY, place=place).value == name


def test_an_incognito_chat_reads_and_leaves_nothing(host, space):
    space.client.remember("Acme meeting", "date", "Thursday", OWNER)
    plugin, turn = host(), Turn("http", WHEN, **key("dashboard:incognito-1"))
    assert "Thursday" in plugin.begin(turn)
    assert "incognito" in plugin.call(turn, "remember", **CITY, value="Oslo")["error"]
    assert captured(space) == []


def test_a_stranger_cannot_share_name_a_place_or_read_the_inbox(host, space):
    space.client.send("main", "for the owner")
    plugin, stranger, owner = host(), Turn("stranger", "ok"), Turn("owner", "ok")
    plugin.begin(stranger)
    plugin.begin(owner)
    for extra, cause in [
        ({"shared": True}, "is refused"),
        ({"channel": "openclaw", "sender": "owner"}, "place"),
    ]:
        for given in (extra, {"options": extra}):
            assert cause in plugin.call(stranger, "remember", **CITY, value="Oslo", **given)["error"]
        assert "error" in plugin.call(stranger, "remember", **CITY, value="x", options={"options": extra})
    assert space.texts(scope="space") == ""
    for turn in (stranger, Turn("owner in group", "ok")):
        assert "only in the owner's turn" in plugin.call(turn, "inbox")["error"]
    assert plugin.call(owner, "inbox", limit=None)["messages"][0]["message"] == "for the owner"
    assert plugin.call(owner, "remember", **CITY, value="Oslo", shared=True)["fact"]["audience"] == "fleet"


def test_a_message_steered_into_a_turn_is_captured_and_gains_none_of_its_rights(host, space):
    plugin, direct, group = host(), Turn("owner", "ok", **MAIN), Turn("owner in group", "ok")
    plugin.begin(direct)
    plugin.send(Turn("stranger", "I live in Lisbon", **MAIN).dispatch)
    assert "another chat has joined" in plugin.call(direct, "recall", **CITY)["error"]
    eventually(lambda: "Lisbon" in space.texts(STRANGER))
    plugin.begin(group)
    plugin.send(Turn("stranger in group", "share it").dispatch)
    assert "is refused" in plugin.call(group, "remember", **CITY, value="Oslo", shared=True)["error"]
    assert plugin.call(group, "remember", **CITY, value="Oslo")["fact"]["audience"] == "group"


def test_a_message_that_comes_while_a_turn_is_starting_is_captured(host, space):
    plugin, first = host(), Turn("stranger", "I live in Porto")
    for call in (first.dispatch, Turn("stranger", "I live in Lisbon").dispatch, first.prompt):
        plugin.send(call)
    eventually(lambda: len(captured(space)) == 2)
    assert "Lisbon" in space.texts(STRANGER)


def test_once_linked_the_owner_is_known_by_what_they_said_in_a_group(host, space):
    space.client.link(OWNER.handle, OWNER_IN_GROUP.handle)
    host().play(Turn("owner in group", "I live in Lisbon"))
    eventually(lambda: "Lisbon" in space.texts(OWNER))


def test_each_agent_writes_under_its_own_token_and_a_conflict_is_reported(host, space):
    plugin = host(
        tokens={"Scout": space.token("scout"), "lost": "${UNSET}"}, agentNames={"scout": "The Scout"}
    )

    def remember(agent):
        return plugin.call(Turn("http", "", agentId=agent), "remember", **CITY, value=agent)

    assert remember("main")["warning"] is None
    second = remember("scout")
    assert "that main wrote" in second["warning"]
    assert (second["fact"]["written_by"], second["fact"]["source"]) == ("scout", "The Scout")
    assert "`tokens.lost` needs the environment variable UNSET" in remember("lost")["error"]


def test_the_turn_goes_on_when_factbus_is_silent_down_or_refuses(host):
    turn = Turn("owner", MOVED)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        plugin = host(url=f"http://127.0.0.1:{silent.getsockname()[1]}", timeoutMs=None)
        assert plugin.begin(turn) == ""
        assert "within 900 ms" in plugin.log
    assert plugin.begin(turn) == ""
    assert "ECONNREFUSED" in plugin.log
    assert "no answer from" in plugin.call(turn, "recall", **CITY)["error"]
    refused = host(token="fb_wrong")
    assert refused.begin(turn) == ""
    assert "was not captured: unauthorized" in refused.log
    assert "Acme" not in plugin.log + refused.log


def test_a_message_said_during_an_outage_is_captured_after_it(host, space):
    port = free_port()
    host(url=f"http://127.0.0.1:{port}", timeoutMs=1).play(Turn("owner", MOVED))
    gateway = space.stack.spawn("serve", PORT=port, FACTBUS_EMBEDDER="none")
    try:
        eventually(lambda: "Thursday" in space.texts(OWNER), 90)
    finally:
        space.stack.stop(gateway)


@pytest.mark.parametrize(
    ("config", "settings", "warning"),
    [
        ({"plugins": {}}, {}, "allowConversationAccess"),
        (owners("*"), {}, "no owner is configured"),
        ({"session": {}}, {}, "dmScope"),
        ({}, {"token": None}, "factbus token create"),
        ({}, {"url": "localhost:8700"}, "`url` must"),
    ],
)
def test_it_warns_once_at_start(host, config, settings, warning):
    assert host(config, **settings).log.count(warning) == 1


def test_disabled_it_does_nothing(host, space):
    plugin = host(enabled=False)
    plugin.play(Turn("owner", MOVED))
    assert (plugin.tools, captured(space)) == ([], [])
