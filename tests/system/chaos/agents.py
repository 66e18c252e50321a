"""The callers of a fault run. They use the Python client, and keep a record for the checker."""

import asyncio

from factbus import AsyncClient
from factbus._cache import Cache
from factbus.errors import Conflict, Unavailable

PATIENCE = 300  # so that no write ends with its outcome unknown
COUNTERS = ("visits", "builds")
READER = "reader"


async def insist(read):
    """The client does not retry reads."""
    while True:
        try:
            return await read()
        except Unavailable:
            await asyncio.sleep(0.1)


class Writer:
    """All that is written to one space."""

    def __init__(self, world, space, url, token, problems):
        self.client = AsyncClient(url, token, patience=PATIENCE)
        self.cached = AsyncClient(url, token, patience=PATIENCE, cache=Cache())
        self.acknowledged = 0
        self.space = space
        self._world = world
        self._problems = problems

    async def publish(self, deliveries):
        receipts = await self.client.publish([delivery.message for delivery in deliveries])
        for delivery, receipt in zip(deliveries, receipts, strict=True):
            self._world.receipts[delivery.original].add((self.space, receipt.id))

    async def remember(self, said):
        reply = await self.client.remember(said.category, said.key, said.value, said.place)
        self._world.standing[said.value] = said._replace(at=reply.fact.at)
        self.acknowledged += 1

    async def send(self, letter):
        await self.client.send(READER, letter)
        self._world.letters[self.space].append(letter)
        self.acknowledged += 1

    async def count(self, client, key):
        """One try at adding one by compare-and-set. A stale cache may lose the race, but not its own write."""
        fact = await insist(lambda: client.recall("counter", key))
        value, version = (fact.value, fact.version) if fact else (0, 0)
        try:
            await client.remember("counter", key, value + 1, if_version=version)
        except Conflict:
            return
        self._world.counters[self.space, key] = self._world.counters.get((self.space, key), 0) + 1
        self.acknowledged += 1
        after = await insist(lambda: client.recall("counter", key))
        if after is None or after.value <= value:
            self._problems.append(f"stale read: {self.space} {key} was below {value + 1} after writing it")

    async def keep_counting(self, stop):
        async def race(client, key):
            while not stop.is_set():
                await self.count(client, key)
                await asyncio.sleep(0.2)

        await asyncio.gather(
            *(race(client, key) for client in (self.client, self.cached) for key in COUNTERS)
        )

    async def close(self):
        await self.client.close()
        await self.cached.close()


class Subscriber:
    """Keeps a view by `fact.slot`, as an agent would."""

    def __init__(self, space, url, token, place=None, scope=None):
        self.space, self.place, self.scope = space, place, scope
        self.client = AsyncClient(url, token)
        self.view = {}
        self.told = set()  # every value that it was ever given
        self.loaded_at = None  # the `seq` of its last load
        self.updates = []  # since then
        self.reloads = 0
        self.following = asyncio.Event()

    def __str__(self):
        return f"{self.space} {self.scope or self.place or 'no place'}"

    def has(self, fact):
        return fact.slot in self.view and self.view[fact.slot].id == fact.id

    async def follow(self):
        while True:
            await insist(self._until_reload)
            self.reloads += 1

    async def _until_reload(self):
        page = await self.client.facts(self.place, scope=self.scope)
        self.view, self.loaded_at, self.updates = {fact.slot: fact for fact in page.facts}, page.seq, []
        self.told.update(fact.value for fact in page.facts)
        async with self.client.subscribe(self.place, scope=self.scope, after=page.seq) as updates:
            self.following.set()
            async for update in updates:
                if update.kind == "reload":
                    return
                self.updates.append((update.seq, update.kind, update.fact and update.fact.id))
                if update.fact:
                    self.told.add(update.fact.value)
                if update.kind == "fact":
                    self.view[update.fact.slot] = update.fact
                elif update.fact:
                    self.view.pop(update.fact.slot, None)
