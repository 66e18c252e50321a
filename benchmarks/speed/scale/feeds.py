"""What an update costs with one feed open on the gateway, and with a thousand."""

import asyncio
import resource
from contextlib import AsyncExitStack
from dataclasses import replace

from benchmarks.speed.report import Line
from benchmarks.speed.rig import PATIENCE, Rig
from benchmarks.speed.timing import Figure, check, in_turn
from factbus import Place

OPEN_FILES = 4096


async def feeds(rig: Rig) -> list[Line]:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, OPEN_FILES), hard))  # the gateway inherits it
    places = [Place("chat", f"person{n}") for n in range(rig.size(1000, 50))]
    updates = rig.size(500, 30)

    async def measure(key: str, place: Place | None, count: int) -> Figure:
        """From the write until the last feed that may see it has it."""

        async def push(value: int) -> None:
            await space.client.remember("status", key, value, place)
            for feed in opened[:1] if place else opened:
                fact = (await anext(feed)).fact
                check(
                    fact and (fact.key, fact.value) == (key, value), "each feed to get its own updates only"
                )

        with install.meter() as meter:
            seconds, _ = await in_turn(push, range(count))
        return meter.latency(seconds, f"{len(opened):,} open")

    with rig.factbus() as install:
        async with install.space() as space, AsyncExitStack() as stack, asyncio.timeout(PATIENCE):
            opened = [await stack.enter_async_context(space.client.subscribe(places[0]))]
            await measure("warm", places[0], 20)
            alone = await measure("alone", places[0], updates)
            opened += [await stack.enter_async_context(space.client.subscribe(place)) for place in places[1:]]
            private = await measure("private", places[0], updates)
            shared = await measure("shared", None, updates // 10)
    each = replace(_gateway_cpu(shared), value=_gateway_cpu(shared).value / len(places))
    return [
        Line("An update that one feed may see, write to pushed", private, alone, within=1.5),
        Line("The gateway's CPU time for it", _gateway_cpu(private), _gateway_cpu(alone), within=1.5),
        Line("An update that every feed may see, until the last has it", shared, alone, within=len(places)),
        Line("The gateway's CPU time for it, for each feed", each),
    ]


def _gateway_cpu(figure: Figure) -> Figure:
    return Figure(1000 * figure.cpu["gateway"], "ms", figure.setting)
