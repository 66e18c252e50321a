"""Every feature through every interface, in a space of the usual size and in one ten times as large."""

import itertools
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import msgspec

from benchmarks.speed import ours, texts
from benchmarks.speed.report import Line
from benchmarks.speed.rig import PATIENCE, Install, Rig, Space
from benchmarks.speed.scale.idle import command
from benchmarks.speed.timing import Figure, check, latency, together
from factbus import Client, Place
from tests.stack import clean_env

# How much more a job may cost at ten times the size, with room for noise.
SAME, RANKED, TENFOLD = 2, 5, 15
REPEATS = 15

PERSON, OTHER = Place("chat", "person0"), "mail:person0"

# The tool, its arguments (`{n}` is new for each call), words that its reply must hold, and its growth.
TOOLS: list[tuple[str, dict[str, str], str, float]] = [
    ("history", {"category": "user", "key": "mood"}, "mood 0", TENFOLD),
    ("remember", {"category": "user", "key": "mood", "value": "cheerful {n}"}, "cheerful", SAME),
    ("recall", {"category": "user", "key": "mood"}, "cheerful", SAME),
    ("search", {"query": "Which shelf holds the telescope?"}, "attic", RANKED),
    ("context", {"query": "Which shelf holds the telescope?"}, "attic", RANKED),
    ("forget", {"category": "scrap", "key": "scrap {n}"}, "true", SAME),
    ("know", {"subject": "tool {n}", "predicate": "needs", "object": "oil"}, "oil", SAME),
    ("ask", {"subject": "part 1"}, "part 3", SAME),
    ("send", {"recipient": "bench", "message": "note {n}"}, "id", SAME),
    ("inbox", {}, "letter", SAME),
]
SCRAPS = 4 * (REPEATS + 1)


class Timed(NamedTuple):
    work: str
    growth: float
    figure: Figure


def timed(work: str, growth: float, call: Callable[[], object], expected: str, repeats: int = 1) -> Timed:
    """A job that can be repeated gets one more call first, which is not counted."""
    seconds = []
    for _ in range(repeats + (repeats > 1)):
        started = time.perf_counter()
        reply = call()
        seconds.append(time.perf_counter() - started)
        text = reply if isinstance(reply, str) else msgspec.json.encode(reply).decode()
        check(expected in text, f"{expected!r} from {work}, not {text[:200]!r}")
    return Timed(work, growth, Figure(latency(seconds[-repeats:]).value, "ms"))


@dataclass
class Caller:
    """One token, through each interface."""

    url: str
    token: str

    def __enter__(self) -> "Caller":
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json, text/event-stream"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False)
        self.client = Client(self.url, self.token)
        self.command = partial(command, clean_env(FACTBUS_URL=self.url, FACTBUS_TOKEN=self.token))
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()
        self.client.close()

    def get(self, path: str, **query: str) -> str:
        return self.http.get(path, params=query).raise_for_status().text

    def by_http(self, tool: str, arguments: dict[str, str]) -> object:
        path = "/v1/context" if tool == "context" else f"/v1/tools/{tool}"
        return self.http.post(path, json=arguments).raise_for_status().text

    def by_client(self, tool: str, arguments: dict[str, str]) -> object:
        return (
            self.client.context(arguments["query"])
            if tool == "context"
            else self.client.call(tool, arguments)
        )

    def by_mcp(self, tool: str, arguments: dict[str, str]) -> object:
        params = {"name": f"factbus_{tool}", "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        result = self.http.post("/mcp", json=body).raise_for_status().json()["result"]
        check(not result.get("isError"), f"no error over MCP: {result}")
        return result["content"][0]["text"]

    def by_command(self, tool: str, arguments: dict[str, str]) -> object:
        return self.command(tool, *arguments.values(), "--json")


async def features(rig: Rig) -> list[Line]:
    usual = rig.size(1000, 100)
    small, large = [await _measure(rig, size) for size in (usual, 10 * usual)]
    for results, size in ((small, usual), (large, 10 * usual)):
        for one in results:
            one.figure.setting = f"size {size:,}"
    return [
        Line(big.work, big.figure, little.figure, within=big.growth)
        for little, big in zip(small, large, strict=True)
    ]


async def _measure(rig: Rig, size: int) -> list[Timed]:
    """One person has said `size` messages. A tenth as many versions, triples and letters come with them."""
    export, repeats = rig.folder / f"export-{size}.jsonl", rig.size(REPEATS, 2)
    with rig.factbus() as install:
        async with install.space() as space:
            with (
                Caller(install.url, space.token) as admin,
                Caller(install.url, await install.token(space.name, "agent", PERSON)) as agent,
            ):
                results = list(_taking_in(admin, rig.folder, size))
                await _fill(space, size // 10)
                results += _tools(agent, repeats)
                results += _looking(admin, repeats)
                results += _whole_person(admin, export)
    with rig.factbus() as install:
        results += await _loading(install, export)
    return results


def _taking_in(admin: Caller, folder: Path, size: int) -> Iterator[Timed]:
    (said,) = texts.conversations(1, size, "features")
    lines, whatsapp = folder / "chat.jsonl", folder / "WhatsApp Chat with Bo.txt"
    lines.write_bytes(msgspec.json.Encoder().encode_lines(ours.messages([said])))
    stamps = (time.strftime("%d/%m/%Y, %H:%M", time.gmtime(1.7e9 + 60 * minute)) for minute in range(size))
    rows = (f"{stamp} - Ada: {text}\n" for stamp, text in zip(stamps, said, strict=True))
    whatsapp.write_text("".join(rows), "utf-8")
    counted = f'"messages": {size}'

    def imported(*arguments: object) -> str:
        return json.dumps(json.loads(admin.command("import", *arguments, "--json")))

    yield timed("`import` of JSON Lines", TENFOLD, partial(imported, lines), counted)
    yield timed("`import` of the same again", TENFOLD, partial(imported, lines), counted)
    flags = ["--person", "Ada", "--date-order", "dmy"]
    yield timed("`import` of a WhatsApp chat", TENFOLD, partial(imported, whatsapp, *flags), counted)
    group = [
        msgspec.structs.replace(message, sender="talker", group="team") for message in ours.messages([said])
    ]
    yield timed(
        "`publish` to a group, client", TENFOLD, lambda: admin.client.publish(group, wait=True), "stored"
    )


async def _fill(space: Space, count: int) -> None:
    client = space.client
    await client.send("agent", "letter")
    await client.remember("telescope", "shelf", "attic", PERSON)
    calls: list[Callable[[int], Any]] = [
        lambda n: client.remember("user", "mood", f"mood {n}", PERSON),
        lambda n: client.know(f"part {n}", "fits", f"part {n + 1}", PERSON),
        lambda n: client.send("agent", f"letter {n}"),
    ]
    for call in calls:
        await together(64, call, range(count))
    await together(64, lambda n: client.remember("scrap", f"scrap {n}", n, PERSON), range(SCRAPS))
    await space.at_rest()


def _tools(agent: Caller, repeats: int) -> Iterator[Timed]:
    ways = {
        "HTTP": agent.by_http,
        "client": agent.by_client,
        "MCP": agent.by_mcp,
        "command": agent.by_command,
    }

    def call(way: str, tool: str, arguments: dict[str, str], numbers: Iterator[int]) -> object:
        number = next(numbers)
        return ways[way](tool, {name: value.format(n=number) for name, value in arguments.items()})

    for tool, arguments, expected, growth in TOOLS:
        numbers = itertools.count()
        for way in ways:
            times = repeats // 5 + 1 if way == "command" else repeats
            yield timed(
                f"`{tool}`, {way}", growth, partial(call, way, tool, arguments, numbers), expected, times
            )


def _looking(admin: Caller, repeats: int) -> Iterator[Timed]:
    client, get, place = admin.client, admin.get, msgspec.to_builtins(PERSON)
    mood = client.history("user", "mood", PERSON)[0]
    flags = ["--channel", PERSON.channel, "--sender", PERSON.sender]
    jobs: list[tuple[str, float, Callable[[], object], str]] = [
        (
            "One message until searchable, client",
            SAME,
            lambda: client.say("I like tea", PERSON, wait=True),
            "stored",
        ),
        ("A page of facts, HTTP", SAME, lambda: get("/v1/facts", **place, limit="50"), "category"),
        ("`status`, client", SAME, client.status, "hot"),
        ("`audit`, client", SAME, client.audit, "agent"),
        ("Metrics, HTTP", SAME, lambda: get("/metrics"), "factbus"),
        ("Console: newest facts", SAME, lambda: get("/v1/console/facts"), "category"),
        ("Console: search", TENFOLD, lambda: get("/v1/console/facts", query="telescope"), "attic"),
        ("Console: a fact's history", TENFOLD, lambda: get(f"/v1/console/facts/{mood.id}"), "cheerful"),
        ("Console: graph", RANKED, lambda: get("/v1/console/graph"), "predicate"),
        ("Console: graph around a name", SAME, lambda: get("/v1/console/graph", name="part 1"), "part 2"),
    ]
    for job in jobs:
        yield timed(*job, repeats)
    yield timed("All facts, client", TENFOLD, lambda: client.facts(PERSON), "attic", 2)
    yield timed("All facts, command", TENFOLD, lambda: admin.command("facts", *flags), "attic")
    yield timed("`status`, command", SAME, lambda: admin.command("status"), "resolve", 2)


def _whole_person(admin: Caller, export: Path) -> Iterator[Timed]:
    def exported() -> str:
        admin.client.export(export)
        return export.read_text("utf-8")

    client = admin.client
    yield timed(
        "`export` of a person, command", TENFOLD, lambda: admin.command("export", PERSON.handle), "attic"
    )
    yield timed("`export` of the space, client", TENFOLD, exported, "attic")
    yield timed("`link`, client", TENFOLD, lambda: client.link(PERSON.handle, OTHER), OTHER)
    yield timed("`unlink`, client", TENFOLD, lambda: client.unlink(OTHER), OTHER)
    yield timed(
        "`erase` of a group, client", TENFOLD, lambda: client.erase(channel="chat", group="team"), "claims"
    )
    yield timed(
        "`erase` of a person, command", TENFOLD, lambda: admin.command("erase", PERSON.handle), "erased"
    )
    for place in (PERSON, Place("chat", "talker", "team")):
        check(not client.facts(place).facts, "nothing to be left after an erasure")


async def _loading(install: Install, export: Path) -> list[Timed]:
    async with install.space() as space:
        with Caller(install.url, space.token) as admin:
            loaded = timed(
                "`load` into a new install, client", TENFOLD, lambda: admin.client.load(export), "loaded"
            )
            check(admin.client.recall("telescope", "shelf", PERSON), "the loaded facts to be there")
            erased = timed(
                "`erase` of the space, client",
                TENFOLD,
                lambda: admin.client.erase(space=space.name),
                "claims",
            )
        check(not space.count("facts"), "nothing to be left after an erasure")
    return [loaded, erased]
