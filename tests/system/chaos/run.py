"""One fault run: load and faults in steps, then recovery, then the checks."""

import asyncio
import random
import re
import time
from collections import Counter
from contextlib import AsyncExitStack
from functools import partial
from itertools import cycle, product

from msgspec import Struct

from tests.model_double import messages_of
from tests.stack import WORKERS
from tests.system.chaos import checker
from tests.system.chaos.agents import COUNTERS, READER, Subscriber, Writer, insist
from tests.system.chaos.faults import SERVER_FAULTS, Faults
from tests.system.chaos.install import open_install
from tests.system.chaos.world import SPACES, VALUE, World, drafts

RECOVERY_SECONDS = 30
GIVE_UP_SECONDS = 90
STEP_SECONDS = 300
CHUNKS = 10  # a step's load is spread over this many moments
MID_TRANSACTION = tuple((verb, table) for verb in ("kill", "freeze") for table in ("messages", "replies"))
BROAD_QUERIES = ("continue where we left off", "what do you know about me?")
FULL_REDIS = ("fill", "Redis")  # a step of its own, since it must drain with no other fault in its way


class Plan(Struct, frozen=True):
    """Each process fault is one step, and the server faults are dealt out among the steps."""

    messages: int
    writes: int
    people: int
    processes: tuple[str, ...]
    process_faults: tuple[tuple[str, str], ...]
    server_faults: tuple[tuple[str, str], ...]
    outage: float  # seconds that a server fault lasts, at most
    freeze: float  # seconds that a process stays frozen, at least
    settings: dict[str, object]
    copies: bool = True  # redeliveries, edits and deletions
    restore: bool = True  # after the checks, a snapshot is restored, and they are made again
    probes: int = 25  # how many turns, removed values and repeated ones each check asks a context for
    command: tuple[str, ...] | None = None  # in place of `factbus`


FULL = Plan(
    messages=50_000,
    writes=10_000,
    people=25,
    processes=("serve", *WORKERS),
    process_faults=(
        *((verb, name) for verb in ("kill", "freeze") for name in ("serve", *WORKERS)),
        *MID_TRANSACTION,
        FULL_REDIS,
    ),
    server_faults=SERVER_FAULTS * 2,
    outage=7,
    freeze=12,  # past the default lease, and past the time that Postgres gives an idle transaction
    settings={"FACTBUS_EMBEDDER": "double", "FACTBUS_WARM_AFTER": 30, "FACTBUS_MODEL_TIMEOUT": 3},
    probes=300,
)
SHORT = Plan(
    messages=1_200,
    writes=300,
    people=10,
    processes=("serve", "all"),
    process_faults=(
        ("kill", "serve"),
        ("freeze", "serve"),
        ("kill", "replies"),
        ("freeze", "messages"),
        FULL_REDIS,
    ),
    server_faults=SERVER_FAULTS,
    outage=0.6,
    freeze=2,
    settings={"FACTBUS_EMBEDDER": "none", "FACTBUS_LEASE": 1},
)


class Report(Struct):
    problems: list[str]
    struck: Counter[str]
    figures: dict[str, float]


async def run(plan, seed, folder, say=lambda line: None):
    async with AsyncExitStack() as exits:
        install = await exits.enter_async_context(
            open_install(folder, plan.processes, plan.command, **plan.settings)
        )
        fault_run = _Run(plan, seed, install, say)
        exits.push_async_callback(fault_run.close)
        await fault_run.attach()
        await fault_run.strike()
        if await fault_run.recover():
            await fault_run.check()
            if plan.restore and await fault_run.restore():
                await fault_run.check()
        return Report(fault_run.problems, fault_run.faults.struck, fault_run.figures)


class _Run:
    def __init__(self, plan, seed, install, say):
        self.plan, self.install, self.say = plan, install, say
        self.random = random.Random(seed)
        self.world = World(seed, plan.people)
        self.faults = Faults(install, random.Random(seed))
        self.problems, self.figures = [], {}
        self.writers, self.subscribers = {}, []
        self.load, self.followers = [], []
        self.last_fault = asyncio.Event()
        self.contexts = 0
        self.marks = {}  # space -> a `seq` that all its subscribers have passed
        install.model.facts, install.model.reply = drafts, self._inspect_prompt

    async def attach(self):
        world, url = self.world, self.install.url
        places = [None, world.groups[0][0], world.groups[1][1], world.persons[0][0]]
        places += [world.linked_first[0][1], *world.linked_later[0][:2]]
        for name in SPACES:
            space = self.install.stack.space(name)
            writer = self.writers[name] = Writer(world, name, url, space.admin_token, self.problems)
            for person in world.linked_first:
                await writer.client.link(*(place.handle for place in person))
            token = space.token(READER)
            self.subscribers += [Subscriber(name, url, token, place) for place in places]
            self.subscribers.append(Subscriber(name, url, space.token(READER, "admin"), scope="space"))
            if self.plan.writes:
                self.load.append(asyncio.create_task(writer.keep_counting(self.last_fault)))
            self.load.append(asyncio.create_task(self._keep_asking(name)))
        self.followers = [asyncio.create_task(subscriber.follow()) for subscriber in self.subscribers]
        for subscriber in self.subscribers:
            await asyncio.wait_for(subscriber.following.wait(), GIVE_UP_SECONDS)

    async def strike(self):
        plan, started = self.plan, time.monotonic()
        steps = self.random.sample(plan.process_faults, len(plan.process_faults))
        dealt = self.random.sample(plan.server_faults, len(plan.server_faults))
        deliveries, writes = self.world.deliveries(plan.messages, plan.copies), self.world.writes(plan.writes)
        links = [(space, person) for space in SPACES for person in self.world.linked_later]
        shares, players = [], len(steps) - (FULL_REDIS in steps)
        hands = (dealt[n::players] for n in range(players))
        for n, (verb, target) in enumerate(steps):
            full = (verb, target) == FULL_REDIS
            outages = [
                (fault, self.random.uniform(0.2, 1) * plan.outage) for fault in ([] if full else next(hands))
            ]
            seconds = max(
                sum(length for _, length in outages), plan.freeze if verb in ("freeze", "fill") else 1
            )
            named = "".join(f", {' '.join(fault)}" for fault, _ in outages)
            self.say(f"{time.monotonic() - started:4.0f} s  {n + 1}/{len(steps)}  {verb} {target}{named}")
            share = [_part(items, n, len(steps)) for items in (deliveries, writes, links)]

            def start_load(share=share, seconds=seconds):
                shares.append(asyncio.create_task(self._write(*share, seconds)))
                self.load.append(shares[-1])

            strikes = self.faults.full_redis if full else partial(self.faults.on_process, verb, target)
            async with strikes(start_load):
                until = time.monotonic() + seconds
                for fault, length in outages:
                    async with self.faults.on_server(*fault):
                        await asyncio.sleep(length)
                await asyncio.sleep(until - time.monotonic())
            # Faults strike an install that is still recovering, but the load never runs far ahead of it.
            if n + 1 < len(steps):
                await asyncio.wait_for(self._within(shares[:-1], len(share[0])), STEP_SECONDS)
        self.last_fault.set()
        self.figures |= {"messages": plan.messages, "deliveries": len(deliveries)}
        self.figures["seconds of faults"] = round(time.monotonic() - started, 1)

    async def recover(self, figure="seconds to recover"):
        started = time.monotonic()
        try:
            async with asyncio.timeout(GIVE_UP_SECONDS):
                await asyncio.gather(*self.load)
                await self._quiet()
            took = self.figures[figure] = round(time.monotonic() - started, 1)
            if took > RECOVERY_SECONDS:
                self.problems.append(f"recovery took {took} s")
            self.figures.setdefault("replayed", 0)
            async with asyncio.timeout(GIVE_UP_SECONDS):
                while replayed := sum([await writer.client.replay() for writer in self.writers.values()]):
                    self.figures["replayed"] += replayed
                    await self._quiet()
        except TimeoutError:
            self.problems.append(f"no recovery in {GIVE_UP_SECONDS} s: {await self._statuses()}")
            return False
        return True

    async def restore(self):
        """Writes that every subscriber and cache has heard of are undone, and then more load comes."""
        self.say("        restore Postgres")
        world, plan = self.world, self.plan
        async with self.faults.undone():
            for said in world.writes(60):
                await self.writers[said.space].client.remember(
                    said.category, said.key, said.value, said.place
                )
            await asyncio.wait_for(self._quiet(), GIVE_UP_SECONDS)
            if any(reader.reloads > world.reloads(reader.place) for reader in self.subscribers):
                self.problems.append("the crash for the snapshot cost a reload")
            world.restores += 1
        more = world.deliveries(plan.messages // 10, plan.copies), world.writes(plan.writes // 10)
        self.load.append(asyncio.create_task(self._write(*more, [], 0)))
        return await self.recover("seconds to recover from the restore")

    async def check(self):
        world, stack = self.world, self.install.stack
        for check in checker.STORED:
            self.problems += check(world, stack)
        for reader in self.subscribers:
            page = await insist(lambda reader=reader: reader.client.facts(reader.place, scope=reader.scope))
            self.problems += checker.subscriber(world, stack, reader, page.facts, self.marks[reader.space])
        for space, writer in self.writers.items():
            await self._check_cache(space, writer.cached)
        await self._check_contexts()
        ended = [process.label for process in self.install.live if process.poll() is not None]
        self.problems += [f"{label} ended by itself" for label in ended]
        self.figures |= {
            "tool writes": sum(writer.acknowledged for writer in self.writers.values()),
            "of them compare-and-set": sum(world.counters.values()),
            "subscribers": len(self.subscribers),
            "updates checked": self.figures.get("updates checked", 0)
            + sum(len(reader.updates) for reader in self.subscribers),
            "contexts checked": self.contexts,
            "messages from a fast clock": world.fast.total(),
            "entries taken over": sum(map(int, re.findall(r"took_over.* entries=(\d+)", stack.log_text()))),
        }

    async def close(self):
        for task in [*self.load, *self.followers]:
            task.cancel()
        await asyncio.gather(*self.load, *self.followers, return_exceptions=True)
        for caller in [*self.writers.values(), *(reader.client for reader in self.subscribers)]:
            await caller.close()

    async def _write(self, deliveries, writes, links, seconds):
        async with asyncio.TaskGroup() as group:
            for n in range(CHUNKS):
                for space, writer in self.writers.items():
                    its = [delivery for delivery in _part(deliveries, n, CHUNKS) if delivery.space == space]
                    group.create_task(writer.publish(its))
                for position, said in enumerate(_part(writes, n, CHUNKS)):
                    writer = self.writers[said.space]
                    group.create_task(writer.remember(said) if position % 5 else writer.send(said.value))
                for space, person in _part(links, n, CHUNKS):
                    group.create_task(self.writers[space].client.link(*(place.handle for place in person)))
                await asyncio.sleep(seconds / CHUNKS)

    async def _within(self, shares, backlog):
        await asyncio.gather(*shares)
        while sum(status.backlog for status in await self._statuses()) > backlog:
            await asyncio.sleep(0.1)

    async def _statuses(self):
        return [await insist(writer.client.status) for writer in self.writers.values()]

    async def _quiet(self):
        """Until all is settled and embedded, and every subscriber and cache has heard a last write."""
        # A job that a fault cut short counts as running until rq's timeout, though it has been run again.
        while any(
            status.backlog
            or any(
                stage.lag or stage.pending for stage in status.stages if stage.name not in ("index", "jobs")
            )
            for status in await self._statuses()
        ):
            await asyncio.sleep(0.1)
        for space, writer in self.writers.items():
            # What the log holds before the marker must have reached everyone who has the marker.
            self.marks[space] = (await insist(writer.client.status)).seq
            marker = (await writer.client.remember(checker.MARKER, "last", time.time())).fact
            while not all(reader.has(marker) for reader in self.subscribers if reader.space == space):
                for follower in self.followers:
                    assert not follower.done(), follower.exception()
                await asyncio.sleep(0.02)
            while (await _recall(writer.cached, checker.MARKER, "last")) != marker.value:
                await asyncio.sleep(0.02)
            while await self._unembedded(writer):
                await asyncio.sleep(0.1)

    async def _unembedded(self, writer):
        status = await insist(writer.client.status)
        return next(stage.lag for stage in status.stages if stage.name == "index")

    async def _check_cache(self, space, client):
        wanted = {(s.category, s.key): s.value for s, _ in self.world.current(space) if s.place is None}
        wanted |= {("counter", key): self.world.counters.get((space, key)) for key in COUNTERS}
        for name, value in wanted.items():
            if (found := await _recall(client, *name)) != value:
                self.problems.append(f"the live cache of {space} holds {found} for {name}, not {value}")

    async def _keep_asking(self, space):
        """So that gateways hold turns in their caches while those are edited, deleted and linked."""
        for place in cycle(self.world.places()):
            if self.last_fault.is_set():
                return
            await self._context(space, place, BROAD_QUERIES[0], settled=False)
            await asyncio.sleep(0.2)

    async def _check_contexts(self):
        world = self.world
        for space, place, query in product(SPACES, world.places(), BROAD_QUERIES):
            await self._context(space, place, query)
        for some in (list(world.turns.values()), list(world.removed.values()), world.repeated):
            for said in self.random.sample(some, min(len(some), self.plan.probes)):
                # About the past, so that nothing is left out as outdated.
                query = f"what was {said.value} before?"
                found = await self._context(said.space, said.place, query)
                if said.value in world.turns:
                    self.problems += checker.turn(said, found)
                    for space, place in world.next_door(said):
                        await self._context(space, place, query)

    async def _context(self, space, place, query, settled=True):
        found = await insist(lambda: self.writers[space].client.context(query, place, budget=2000))
        self.problems += checker.context(self.world, space, place, found, settled=settled)
        self.contexts += 1
        return found

    def _inspect_prompt(self, body):
        said = [self.world.origins[d.value] for turn in messages_of(body) for d in drafts(turn["text"])]
        known = VALUE.findall(body["messages"][-1]["content"])
        if len({(one.space, self.world.audience(one.place)) for one in said}) > 1 or (
            said and not all(self.world.may_see(said[0].space, said[0].place, value) for value in known)
        ):
            self.problems.append("leak: one model call mixed audiences")


async def _recall(client, category, key):
    fact = await insist(lambda: client.recall(category, key))
    return fact and fact.value


def _part(items, n, parts):
    return items[len(items) * n // parts : len(items) * (n + 1) // parts]
