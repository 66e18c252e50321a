"""What every measure needs: the data, a server, and a way to report."""

import json
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from string import ascii_lowercase
from typing import Any

from factbus import Client
from factbus.models import Message, Place, Receipt

Row = dict[str, Any]

BATCH = 200


class Absent(Exception):
    """A measure's data file is not in the folder."""


class Run:
    """Talks on a channel of its own, so that two runs on one server never meet."""

    def __init__(self, client: Client, folders: list[Path]) -> None:
        self.client = client
        self._folders = folders
        self._channel = "".join(secrets.choice(ascii_lowercase) for _ in range(6))  # as short as a real name

    def read(self, name: str) -> list[Row]:
        with self._find(name)[0].open(encoding="utf-8-sig") as lines:
            return [json.loads(line) for line in lines if line.strip()]

    def read_all(self, pattern: str) -> list[Any]:
        return [json.loads(path.read_bytes()) for path in self._find(pattern)]

    def _find(self, pattern: str) -> list[Path]:
        """In the first folder that has any."""
        for folder in self._folders:
            if paths := sorted(folder.glob(pattern)):
                return paths
        raise Absent(pattern)

    def place(self, sender: str, group: str | None = None) -> Place:
        return Place(self._channel, sender, group)

    def message(self, sender: str, text: str, **fields: Any) -> Message:
        return Message(channel=self._channel, sender=sender, text=text, **fields)

    def publish(self, messages: Sequence[Message]) -> list[Receipt]:
        """Settled receipts, however long a model takes: a message with an id can be sent again."""
        receipts = []
        for start in range(0, len(messages), BATCH):
            while True:
                batch = self.client.publish(list(messages[start : start + BATCH]), wait=True)
                if all(receipt.status != "pending" for receipt in batch):
                    break
            receipts += batch
        if failed := sum(receipt.status == "failed" for receipt in receipts):
            print(f"{failed} of {len(receipts)} messages failed")
        return receipts

    def publish_apart(self, name: str, texts: Iterable[str]) -> list[Receipt]:
        """Each text alone in a chat of its own."""
        return self.publish([self.message(f"{name}-{n}", text, id="1") for n, text in enumerate(texts)])


def utc(time: str) -> datetime:
    return datetime.fromisoformat(time).replace(tzinfo=UTC)


def report(measure: str, outcomes: Iterable[float], target: str = "") -> None:
    scores = list(outcomes)
    figure = f"{fmean(scores):.1%}" if scores else "none"
    print(f"{measure:<58}{figure:>7} of {len(scores):<6}{target and 'target ' + target}".rstrip(), flush=True)


def report_kept(name: str, receipts: Sequence[Receipt]) -> None:
    report(f"{name}: past the filter", (receipt.status != "noise" for receipt in receipts), "98%")
    report(f"{name}: stored", (receipt.status == "stored" for receipt in receipts))
