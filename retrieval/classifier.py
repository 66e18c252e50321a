"""A small classifier of sentences, trained as a process starts on the examples in `examples/`.

It sees a sentence's embedding and its words. Training on the spot suits it to any embedder, or to none.
"""

import asyncio
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from zlib import crc32

import numpy as np

from language.words import is_unspaced, whole_words
from retrieval.embedders import Embedder, Vectors

WORD_FEATURES = 4096
WORD_WEIGHT = 1.0  # beside the embedding
SMOOTHING = 1.0
SHARPNESS = 7  # turns the regression's outputs into something near probabilities


class Classifier:
    """Ridge regression, one output for each label."""

    def __init__(self, examples: dict[str, list[str]], vectors: Vectors) -> None:
        self.labels = list(examples)
        texts = [text for some in examples.values() for text in some]
        wanted = np.repeat(np.eye(len(examples), dtype=np.float32), list(map(len, examples.values())), axis=0)
        self._prior = wanted.mean(axis=0)
        features = np.zeros((len(texts), WORD_FEATURES), np.float32)
        for row, text in zip(features, texts, strict=True):
            found = _word_features(text)
            row[found] = WORD_WEIGHT / np.sqrt(len(found))
        similarity = vectors @ vectors.T + features @ features.T
        shares = np.linalg.solve(
            similarity + SMOOTHING * np.eye(len(texts), dtype=np.float32), wanted - self._prior
        )
        self._by_meaning, self._by_word = vectors.T @ shares, features.T @ shares

    def probabilities(self, texts: Sequence[str], vectors: Vectors) -> Vectors:
        """A row for each text, and a column for each label."""
        scores = vectors @ self._by_meaning + self._prior
        for row, text in zip(scores, texts, strict=True):
            found = _word_features(text)
            row += self._by_word[found].sum(axis=0) * (WORD_WEIGHT / np.sqrt(len(found)))
        odds = np.exp(SHARPNESS * scores)
        shares: Vectors = odds / odds.sum(axis=1, keepdims=True)
        return shares


async def train(name: str, embedder: Embedder | None) -> Classifier:
    examples = read_examples(name)
    texts = [text for some in examples.values() for text in some]
    vectors = await embedder.embed(texts) if embedder else np.empty((len(texts), 0), np.float32)
    return await asyncio.to_thread(Classifier, examples, vectors)


def read_examples(name: str) -> dict[str, list[str]]:
    listed = tomllib.loads(files(__package__).joinpath("examples", f"{name}.toml").read_text("utf-8"))
    return {label: lines.strip().splitlines() for label, lines in listed.items()}


def _word_features(text: str) -> list[int]:
    """Words, their beginnings and pairs of them. Function words count: they tell an order from a statement."""
    said = ["^"]
    for word in whole_words(text[:500]):
        said += word if is_unspaced(word) else ["0" if word.isdecimal() else word]
    features = {*said, *(word[:5] for word in said), *map(" ".join, pairwise(said)), "?" * ("?" in text)}
    return list({crc32(feature.encode()) % WORD_FEATURES for feature in features})
