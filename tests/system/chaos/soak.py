"""The memory of every process and of Redis over a million messages: `python -m tests.system.chaos.soak`."""

import argparse
import asyncio
import random
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import uvloop

from cli.local.servers import Postgres, Redis
from factbus import AsyncClient, Place
from factbus.models import MAX_BATCH
from tests.stack import WORKERS, Stack

PEOPLE = 200
SAMPLES = 10
WARM = 3  # samples in which caches fill, and the facts stream reaches its length
GROWTH, SLACK_MB = 1.1, 4
SMALL_TALK = ("lol", "ok", "thanks!", "👍", "good morning", "haha yes")
THINGS = ("color", "band", "drink", "book", "city")


def message(n, chooser):
    """One in ten changes a fact. The slots are few, so what must be remembered stops growing."""
    statement = f"My favorite {chooser.choice(THINGS)} is choice{n}"
    text = statement if n % 10 == 0 else chooser.choice(SMALL_TALK)
    return {"channel": "slack", "sender": f"u{chooser.randrange(PEOPLE)}", "id": str(n), "text": text}


async def soak(stack, redis, messages):
    """Each name's megabytes, after each tenth of the messages has settled."""
    space, chooser = stack.space(), random.Random(1)
    pids = {process.name: process.pid for process in stack.processes} | {"Redis": redis.pid}
    samples = {name: [] for name in pids}
    async with (
        AsyncClient(stack.url, space.admin_token, patience=300) as client,
        client.subscribe(scope="space") as updates,
        client.subscribe(scope="space"),  # never read
    ):
        following = asyncio.create_task(_follow(updates))
        for tenth in range(SAMPLES):
            numbers = range(messages * tenth // SAMPLES, messages * (tenth + 1) // SAMPLES)
            for start in range(0, len(numbers), MAX_BATCH):
                await client.publish(message(n, chooser) for n in numbers[start : start + MAX_BATCH])
                await client.context("favorite color", Place("slack", f"u{start // MAX_BATCH % PEOPLE}"))
                await client.remember("soak", "reached", numbers[start])
                await _backlog_within(client, 5 * MAX_BATCH)
            await _backlog_within(client, 0)
            for name, pid in pids.items():
                samples[name].append(psutil.Process(pid).memory_info().rss / 2**20)
            print(f"{numbers.stop:>9}", *(f"{name} {mb[-1]:.0f}" for name, mb in samples.items()), flush=True)
        following.cancel()
        with suppress(asyncio.CancelledError):
            await following
    assert stack.sql("SELECT count(*) FROM factbus.messages WHERE status <> 'failed'") == [(messages,)]
    return samples


async def _follow(updates):
    async for _ in updates:
        pass


async def _backlog_within(client, most):
    while (await client.status()).backlog > most:
        await asyncio.sleep(0.2)


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.system.chaos.soak", description="Resident memory, in MB."
    )
    parser.add_argument("--messages", type=int, default=1_000_000)
    messages = parser.parse_args().messages
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it ends what it started
    with (
        tempfile.TemporaryDirectory(prefix="factbus-soak-") as folder,
        Postgres(Path(folder, "postgres")) as postgres,
        Redis(Path(folder, "redis")) as redis,
        Stack(postgres.url, redis.url, folder, FACTBUS_EMBEDDER="none") as stack,
    ):
        stack.start("serve", *WORKERS)
        started = time.monotonic()
        samples = uvloop.run(soak(stack, redis, messages))
        print(f"{messages} messages in {time.monotonic() - started:.0f} s")
    grown = [name for name, mb in samples.items() if max(mb[WARM:]) > max(mb[:WARM]) * GROWTH + SLACK_MB]
    if grown:
        sys.exit(f"memory grew in {', '.join(grown)}")
    print("memory stayed flat")


if __name__ == "__main__":
    main()
