"""Reads and writes as the store grows.

A million writes would take most of the run. So the rows that are read and written come through the client,
and the rest are copies of them, made in SQL under new keys in the same space, tables and indexes.
"""

import asyncio
import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeVar

from benchmarks.speed import ours, texts
from benchmarks.speed.report import Line
from benchmarks.speed.rig import Install, Rig, Space, sql
from benchmarks.speed.texts import Statement
from benchmarks.speed.timing import Figure, check, in_turn, together
from factbus import Place

T = TypeVar("T")
Asked = tuple[Place, Statement]

FACTS_EACH = 100
FILLERS = 500
BRANCHES = 3

# The columns that get new digests in a copy.
OTHER_PEOPLE = {
    "facts": ["reader", "slot", "id"],
    "claims": ["home", "speaker", "chat", "id"],
    "tiers": ["audience", "slot"],
    "vectors": ["slot"],
    "audit": ["id"],
}
OTHER_SUBJECTS = {"facts": ["topic", "object", "slot", "id"], "tiers": ["topic", "slot"]}


async def people(rig: Rig) -> list[Line]:
    count, times = rig.size(100, 8), rig.size(100, 5)
    known = {Place("chat", f"person{n}"): texts.statements(FACTS_EACH, n) for n in range(count)}
    said = [(place, one) for place, theirs in known.items() for one in theirs]
    random.Random(0).shuffle(said)  # a person's rows end up scattered, as they do over time
    places = list(known)

    async def measure(readers: list[Place]) -> list[Figure]:
        await space.at_rest()
        size = f"{space.count('facts'):,} facts"
        first = [(place, known[place][0]) for place in readers]
        later = [(place, one) for place in readers for one in known[place][1:7]]
        return [
            await _context(install, space, first, size),
            await _context(install, space, later, size),
            await _write(install, space, readers * 6, size),
        ]

    with rig.factbus() as install:
        async with install.space() as space:
            await together(FILLERS, lambda pair: ours.write(space, [pair[1]], 1, pair[0]), said)
            await space.client.context("Where do I live?", Place("chat", "warm"))
            small = await measure(places[::2])
            await _multiply(install, space, OTHER_PEOPLE, times)
            large = await measure(places[1::2])
    works = ["A person's first `context`", "Their later `context` calls", "A write"]
    return _lines(
        [f"{work}, {count:,} to {count * times:,} people" for work in works], small, large, [1.5] * 3
    )


async def visible(rig: Rig) -> list[Line]:
    known, figures = texts.statements(rig.size(100_000, 2000), "visible"), []
    few = len(known) // 10
    with rig.factbus() as install:
        async with install.space() as space:
            for start, end in ((0, few), (few, len(known))):
                await ours.write(space, known[start:end], FILLERS)
                await space.at_rest()
                asked = [(ours.READER, one) for one in random.Random(end).sample(known[:end], 200)]
                size = f"{end:,} facts"
                figures.append(
                    [
                        await _context(install, space, asked[:1], size),
                        await _context(install, space, asked[1:], size),
                        await _write(install, space, [ours.READER] * 200, size),
                    ]
                )
    works = ["One reader's first `context` after the filling", "Their later `context` calls", "Their write"]
    return _lines([f"{work}, all facts visible" for work in works], figures[0], figures[1], [15, 5, 5])


async def triples(rig: Rig) -> list[Line]:
    """A tree of fleet triples, so the reader may see every one, and the copies too."""
    count = 1000
    inner = range(count // BRANCHES**2 - 2)  # the nodes with all their grandchildren

    async def know(node: int) -> None:
        await space.client.know(f"service {(node - 1) // BRANCHES}", "depends on", f"service {node}")

    async def ask_out(node: int) -> None:
        answer = await space.client.ask(f"service {node}")
        check(len(answer.triples) == BRANCHES + BRANCHES**2, "two full levels of the tree")

    async def ask_in(node: int) -> None:
        answer = await space.client.ask(f"service {count - node}", direction="in")
        check(len(answer.triples) == 2, "a parent and a grandparent")

    async def measure() -> list[Figure]:
        await space.at_rest()
        size = f"{space.count('facts'):,} triples"
        await in_turn(ask_out, inner[:10])
        return [await _timed(install, ask, inner, size) for ask in (ask_out, ask_in)]

    with rig.factbus() as install:
        async with install.space() as space:
            await together(FILLERS, know, range(1, count + 1))
            small = await measure()
            await _multiply(install, space, OTHER_SUBJECTS, rig.size(1000, 5))
            large = await measure()
    return _lines(
        ["`ask` outward, 12 triples in the answer", "`ask` inward, 2 triples"], small, large, [1.5] * 2
    )


def _lines(works: list[str], small: list[Figure], large: list[Figure], limits: Sequence[float]) -> list[Line]:
    return [
        Line(work, big, little, within=limit)
        for work, little, big, limit in zip(works, small, large, limits, strict=True)
    ]


async def _timed(
    install: Install, call: Callable[[T], Awaitable[None]], items: Sequence[T], size: str
) -> Figure:
    with install.meter() as meter:
        seconds, _ = await in_turn(call, items)
    return meter.latency(seconds, size)


async def _context(install: Install, space: Space, asked: Sequence[Asked], size: str) -> Figure:
    async def context(pair: Asked) -> None:
        place, one = pair
        found.append(one.value in (await space.client.context(one.question, place)).text)

    found: list[bool] = []
    figure = await _timed(install, context, asked, size)
    check(sum(found) >= len(found) // 2, f"most blocks to hold the answer, not {sum(found)} of {len(found)}")
    return figure


async def _write(install: Install, space: Space, places: Sequence[Place], size: str) -> Figure:
    """Each replaces the person's last, so that the store keeps its size."""

    async def write(turn: int) -> None:
        one = Statement("", "", "user", "mood", f"mood {turn} at {size}")
        await ours.write(space, [one], 1, places[turn])

    return await _timed(install, write, range(len(places)), size)


async def _multiply(install: Install, space: Space, renamed: Mapping[str, list[str]], times: int) -> None:
    def copy(table: str) -> None:
        columns = [
            f"overlay({name} placing left(md5(left({name}, 24) || copy), 16) from 2)"
            if name in renamed[table]
            else f'"{name}"'
            for (name,) in sql(
                install.database_url,
                f"""SELECT column_name FROM information_schema.columns
                    WHERE table_schema = 'factbus' AND table_name = '{table}' ORDER BY ordinal_position""",
            )
        ]
        sql(
            install.database_url,
            f"""INSERT INTO factbus.{table}
                SELECT {", ".join(columns)} FROM factbus.{table}, generate_series(2, {times}) copy""",
        )

    await space.indexed()
    before = space.count("facts")
    await asyncio.gather(*(asyncio.to_thread(copy, table) for table in renamed))
    check(space.count("facts") == before * times, f"{times} times as many facts")
    sql(install.database_url, "CHECKPOINT")
