"""What is worked out once for each fact and turn: its vectors, and what kind of thing each sentence says."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retrieval.classifier import Classifier, train, word_features
from retrieval.embedders import Embedder, Vectors
from retrieval.passages import passages

STANDING_LABELS = ("health", "instruction", "identity", "preference")
LABELS = (*STANDING_LABELS, "forget", "errand", "change", "followup", "acceptance")
STANDING = 0.5
"""A sentence is standing if its probabilities for the standing labels add up to this."""


class Reading(NamedTuple):
    """Row 0 is the whole text. A text of several passages has a further row for each."""

    vectors: Vectors
    labels: Vectors  # a column for each of `LABELS`

    def of(self, label: str) -> Vectors:
        return self.labels[:, LABELS.index(label)]

    @property
    def standing(self) -> Vectors:
        total: Vectors = self.labels[:, : len(STANDING_LABELS)].sum(axis=1)
        return total

    def summary(self) -> list[float]:
        """How likely its likeliest passage is to be standing, and then to have each label."""
        rows = self.labels.tolist()
        return [max(sum(row[: len(STANDING_LABELS)]) for row in rows), *map(max, zip(*rows, strict=True))]

    def encode(self) -> tuple[bytes, bytes]:
        return self.vectors.astype("<f2").tobytes(), self.labels.astype("<f2").tobytes()

    @classmethod
    def decode(cls, vectors: bytes, labels: bytes | None) -> "Reading":
        """A vector from version 0.1 has no labels until its backfill has run."""
        shares = (
            np.frombuffer(labels or bytes(2 * len(LABELS)), "<f2").astype(np.float32).reshape(-1, len(LABELS))
        )
        numbers = np.frombuffer(vectors, "<f2").astype(np.float32)
        return cls(numbers.reshape(len(shares), len(numbers) // len(shares)), shares)


def reader_name(embedder: Embedder | None) -> str:
    """What readings are stored under, since each embedder's differ."""
    return embedder.name if embedder else "none"


class Reader:
    """With no embedder, the vectors are empty and the labels go by words alone."""

    def __init__(self, embedder: Embedder | None) -> None:
        self.name = reader_name(embedder)
        self._embedder = embedder
        self._classifiers: list[Classifier] = []
        self._loading = asyncio.Lock()

    async def load(self) -> None:
        async with self._loading:
            if not self._classifiers:
                self._classifiers = [await train(name, self._embedder) for name in ("statements", "sequels")]

    async def close(self) -> None:
        if self._embedder:
            await self._embedder.close()

    async def read(self, texts: Sequence[str]) -> list[Reading]:
        if not texts:
            return []
        await self.load()
        rows = [[" ".join(some), *some] if len(some) > 1 else [*some] for some in map(passages, texts)]
        flat = [row for some in rows for row in some]
        vectors = await self._embedder.embed(flat) if self._embedder else np.empty((len(flat), 0), np.float32)
        features = list(map(word_features, flat))
        by_label = {
            label: column
            for classifier in self._classifiers
            for label, column in zip(
                classifier.labels, classifier.probabilities(features, vectors).T, strict=True
            )
        }
        labels = np.stack([by_label[label] for label in LABELS], axis=1)
        ends = np.cumsum([len(some) for some in rows])[:-1]
        return list(map(Reading, np.split(vectors, ends), np.split(labels, ends)))
