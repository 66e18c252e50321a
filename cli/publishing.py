"""Publishing an import a little at a time, so that live messages never wait behind much of it."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import msgspec

from factbus import AsyncClient, Busy, Message, Receipt, Unavailable

BATCH = 200


class Tally:
    """Counts by receipt, shown on stderr as they grow."""

    def __init__(self, total: int) -> None:
        self.counts = dict.fromkeys(("stored", "no_facts", "noise", "failed"), 0)
        self.reasons: Counter[str] = Counter()
        self._total = total
        self._shown = time.monotonic()

    def add(self, receipt: Receipt) -> None:
        self.counts[receipt.status] += 1
        if receipt.status == "failed":
            self.reasons[receipt.reason or "no reason given"] += 1
        if time.monotonic() - self._shown > (0.2 if sys.stderr.isatty() else 5):
            self.show("\r" if sys.stderr.isatty() else "\n")

    def show(self, end: str) -> None:
        self._shown = time.monotonic()
        print(
            f"{sum(self.counts.values()):,} of {self._total:,} settled", end=end, file=sys.stderr, flush=True
        )


def publish(lines: Iterator[bytes], total: int, in_flight: int) -> Tally:
    tally = Tally(total)
    try:
        asyncio.run(_publish(lines, tally, in_flight))
    except (Busy, Unavailable) as error:
        raise type(error)(f"{error}; it is safe to run the same import again") from None
    finally:
        tally.show("\n")
    return tally


async def _publish(lines: Iterator[bytes], tally: Tally, in_flight: int) -> None:
    async with AsyncClient(patience=10) as client:
        senders = [asyncio.create_task(_send(client, lines, tally)) for _ in range(in_flight)]
        try:
            await asyncio.gather(*senders)
        finally:
            for sender in senders:
                sender.cancel()


async def _send(client: AsyncClient, lines: Iterator[bytes], tally: Tally) -> None:
    while batch := [msgspec.json.decode(line, type=Message) for line in islice(lines, BATCH)]:
        receipts = await client.publish(batch, wait=True)
        if any(receipt.status == "pending" for receipt in receipts):
            tally.show("; still waiting, and `factbus status` says for what\n")
        for receipt in receipts:
            tally.add(await _settled(client, receipt.id) if receipt.status == "pending" else receipt)


async def _settled(client: AsyncClient, id: str) -> Receipt:
    while (receipt := await client.receipt(id)).status == "pending":
        await asyncio.sleep(1)
    return receipt
