"""MCP, with the SDK's own client, over HTTP and over standard input and output."""

import json
import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import jsonschema
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from factbus import Place, schemas
from factbus.models import MAX_BODY
from factbus.tools import TOOLS
from tests.stack import FACTBUS, clean_env

ANA, BO, TEAM = Place("slack", "U024"), Place("slack", "U999"), Place("slack", "U024", "C1")
ACCEPT = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
CITY = {"category": "user", "key": "city"}


@asynccontextmanager
async def over_http(space, token, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
        Client(streamable_http_client(f"{space.stack.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def over_old_http(space, token):
    return over_http(space, token, "legacy")


def over_stdio(space, token):
    env = clean_env(FACTBUS_URL=space.stack.url, FACTBUS_TOKEN=token)
    return Client(StdioServerParameters(command=FACTBUS, args=["mcp"], env=env))


async def answer(client, tool, **arguments):
    result = await client.call_tool(f"factbus_{tool}", arguments)
    assert not result.is_error, result.content
    return result.content[0].text if tool == "context" else json.loads(result.content[0].text)


async def refusal(client, tool, **arguments):
    result = await client.call_tool(f"factbus_{tool}", arguments)
    assert result.is_error
    return "{code}: {message}".format(**json.loads(result.content[0].text)["error"])


def remember_raw(value):
    arguments = f'{{"category": "a", "key": "b", "value": {value}}}'
    params = f'{{"name": "factbus_remember", "arguments": {arguments}}}'
    return f'{{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {params}}}'


# One test for each transport, since each `factbus mcp` takes a second or two to start.
@pytest.mark.parametrize("connect", [over_http, over_old_http, over_stdio])
async def test_every_tool_works_at_the_tokens_place_and_nowhere_else(space, connect):
    space.say("My meeting with Acme was moved to Thursday", ANA)
    space.client.remember("user", "city", "Oslo", BO)
    async with connect(space, space.token("desk", place=ANA)) as client:
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(listed) == [f"factbus_{name}" for name in (*TOOLS, "context")]
        assert "private memory" in listed["factbus_remember"].description
        await use_every_tool(client)
        await check_refusals(client)
        await use_the_standing_part_and_the_days(client)
    assert "Lisbon" in space.texts(ANA)
    assert (space.texts(BO), space.texts()) == ("user city: Oslo", "")
    assert [letter.message for letter in space.client.inbox()] == ["hello"]


async def use_every_tool(client):
    assert "Thursday" in await answer(client, "context", query="When is my Acme meeting?")
    assert await answer(client, "context", query="capital of Peru") == "Nothing relevant is known."
    assert (await answer(client, "recall", **CITY))["fact"] is None
    await answer(client, "remember", **CITY, value="Porto", ttl=None, shared=None)
    fact = (await answer(client, "remember", **CITY, value="Lisbon", options={"if_version": 1}))["fact"]
    assert (fact["audience"], fact["written_by"]) == ("person", "desk")
    assert [one["value"] for one in (await answer(client, "history", **CITY))["versions"]] == [
        "Lisbon",
        "Porto",
    ]
    assert (await answer(client, "search", query="city"))["facts"][0]["value"] == "Lisbon"
    triple = (await answer(client, "know", subject="api", predicate="uses", object="redis"))["triple"]
    assert (await answer(client, "ask", subject="api"))["triples"][0]["object"] == "redis"
    assert await answer(client, "forget", id=triple["id"]) == {"forgotten": True}
    await answer(client, "send", recipient="root", message="hello")
    assert await answer(client, "inbox", options={"unreadOnly": True}) == {"messages": []}


async def use_the_standing_part_and_the_days(client):
    written = await answer(client, "remember", category="car", key="plate", value="KL 204", standing=True)
    assert written["fact"]["standing"]
    assert "KL 204" in await answer(client, "context", query="capital of Peru")
    assert "KL 204" not in await answer(client, "context", query="capital of Peru", include=["relevant"])
    block = await answer(client, "context", include=["standing"])
    assert ("KL 204" in block, "Acme" in block) == (True, False)
    [meeting] = (await answer(client, "search", query="Acme", limit=1))["facts"]
    start, end = meeting["when"]["start"], meeting["when"]["end"]
    assert (await answer(client, "search", query="Acme", since=start, until=end))["facts"][0][
        "id"
    ] == meeting["id"]
    assert (await answer(client, "search", query="Acme", since=end))["facts"] == []


async def check_refusals(client):
    elsewhere = {"channel": BO.channel, "sender": BO.sender}
    assert "place comes from the token" in await refusal(client, "recall", **CITY, **elsewhere)
    assert "cannot write `shared`" in await refusal(client, "remember", **CITY, value="x", shared=True)
    assert "`key`" in await refusal(client, "recall", category="user")
    assert "`colour`" in await refusal(client, "context", query="x", colour="red")
    assert "`options` must be an object" in await refusal(client, "recall", **CITY, options=3)
    assert (await refusal(client, "remember", **CITY, value="x", if_version=9)).startswith("conflict")
    assert "factbus_recall" in await refusal(client, "recollect")
    deep = json.loads("[" * 40 + "]" * 40)
    assert "nested more than 32" in await refusal(client, "remember", **CITY, value=deep)


@pytest.mark.parametrize("tool", ["recall", "remember", "context"])
@pytest.mark.parametrize("nested", [False, True])
async def test_a_model_cannot_name_a_place_with_a_token_that_could(space, tool, nested):
    place = {"channel": ANA.channel, "sender": ANA.sender}
    arguments = {"recall": CITY, "remember": CITY | {"value": "x"}, "context": {"query": "city"}}[tool]
    async with over_http(space, space.admin_token) as client:
        said = await refusal(client, tool, **arguments, **({"options": place} if nested else place))
    assert "place comes from the token" in said
    assert space.texts(scope="space") == ""


@pytest.mark.parametrize(
    ("place", "audience", "words"),
    [(None, "fleet", "every agent can see"), (TEAM, "group", "everyone in that group")],
)
async def test_a_write_is_seen_by_those_that_its_description_names(space, place, audience, words):
    async with over_http(space, space.token("desk", place=place)) as client:
        told = {tool.name for tool in (await client.list_tools()).tools if words in tool.description}
        assert (await answer(client, "remember", category="offsite", key="city", value="Porto"))["fact"][
            "audience"
        ] == audience
    assert told == {"factbus_remember", "factbus_forget", "factbus_know"}


def test_http_needs_an_agents_token(space):
    for token, code in [
        (None, "unauthorized"),
        ("x", "unauthorized"),
        (space.token("a", "adapter"), "forbidden"),
    ]:
        reply = space.http_with(token).post("/mcp", content=remember_raw(1), headers=ACCEPT)
        assert reply.json()["error"]["code"] == code
    assert space.texts() == ""
    assert space.http.get("/mcp", headers=ACCEPT).status_code == 405


def test_http_needs_no_session_and_keeps_the_gateways_limits(space):
    def post(value):
        return space.http.post("/mcp", content=remember_raw(value), headers=ACCEPT)

    assert "mcp-session-id" not in post(r'"a\u0000b\ud83d"').headers
    assert space.client.recall("a", "b").value == "a\ufffdb\ufffd"
    for value in ['"' + "x" * MAX_BODY + '"', "[" * 100_000 + "]" * 100_000]:
        assert post(value).json()["error"]["code"] == "too_large"
    assert "nested more than 32" in post("[" * 300 + "]" * 300).text
    assert post("{").json()["error"]["code"] == "invalid"


def test_stdio_outlives_bad_input_and_a_factbus_that_is_not_running(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    with subprocess.Popen(
        [FACTBUS, "mcp"], env=clean_env(FACTBUS_HOME=tmp_path), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:

        def ask(line):
            server.stdin.write(line.encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        ask(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}))
        result = ask("no JSON\n" + remember_raw(r'"\ud83d"'))["result"]
        assert result["isError"]
        assert "run `factbus up`" in result["content"][0]["text"]
        assert (
            "run `factbus up`"
            in ask('{"jsonrpc": "2.0", "id": 3, "method": "tools/list"}')["error"]["message"]
        )
    assert server.returncode == 0


@pytest.mark.parametrize("audience", [None, "person", "group", "fleet"])
def test_schemas_keep_to_what_every_provider_takes(audience):
    for tool in schemas.definitions(audience):
        jsonschema.Draft202012Validator.check_schema(tool.parameters)
        properties = tool.parameters["properties"]
        assert set(tool.parameters.get("required", ())) <= set(properties)
        assert not {"channel", "sender", "group", "request_id", "session"} & set(properties)
        assert audience is None or "shared" not in properties
        for schema in properties.values():
            assert {"type", "description"} <= set(schema)
            assert set(schema) <= {"type", "description", "enum", "minimum", "maximum", "items"}
            assert schema["type"] in ("string", "integer", "number", "boolean", "array")


def test_the_sdk_is_not_imported_until_it_is_used():
    program = "import sys, cli.main, gateway.app; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
