"""An agent that keeps up with what one person tells any channel: `python agent.py terminal ada`."""

import asyncio
import sys

from factbus import AsyncClient, Place


async def main(place: Place) -> None:
    async with AsyncClient() as factbus:
        page = await factbus.facts(place)
        known = {fact.slot: fact.text for fact in page.facts}
        print("knows:", sorted(known.values()), flush=True)
        async for update in factbus.subscribe(place, after=page.seq):
            if update.kind == "reload":
                known = {fact.slot: fact.text for fact in (await factbus.facts(place)).facts}
            elif update.fact and update.kind == "fact":
                known[update.fact.slot] = update.fact.text
            elif update.fact:
                known.pop(update.fact.slot, None)
            print("knows:", sorted(known.values()), flush=True)


asyncio.run(main(Place(*sys.argv[1:])))
