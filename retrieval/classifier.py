"""A small classifier of sentences, trained as a process starts on the examples in `examples/`.

It sees a sentence's embedding and its words. Training on the spot suits it to any embedder, or to none.
"""

import asyncio
import math
import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from importlib.resources import files
from itertools import combinations_with_replacement, pairwise
from zlib import crc32

import numpy as np

from language.wordlists import word_lists
from language.words import folded, is_unspaced, whole_words
from retrieval.embedders import Embedder, Vectors

WORD_FEATURES = 2**15
WORD_WEIGHT = 1.5
CUE_WEIGHT = 0.5
SMOOTHING = 1.0
MEANING_WEIGHT = 3
NARROWNESS = 2  # how quickly an example's influence falls with its cosine
STEPS = 30
SHARPNESS = 7  # turns the regression's outputs into something near probabilities


def _pattern(listed: Iterable[str]) -> re.Pattern[str]:
    spaced = "|".join(re.escape(folded(cue)) for cue in sorted(listed) if not is_unspaced(cue))
    unspaced = (re.escape(cue) for cue in sorted(listed) if is_unspaced(cue))
    return re.compile("|".join([rf"\b(?:{spaced})\w*", *unspaced]))


_CUES = {name: _pattern(listed) for name, listed in word_lists(__package__).items()}


# These are everyday words, and tell something only in a sentence about erasing.
_ONLY_BESIDE = ("told", "asking", "pointing")

Features = tuple[list[int], Vectors]


class Classifier:
    """Kernel ridge regression, one output for each label."""

    def __init__(self, examples: dict[str, list[str]], vectors: Vectors) -> None:
        self.labels = list(examples)
        texts = [text for some in examples.values() for text in some]
        wanted = np.repeat(np.eye(len(examples), dtype=np.float32), list(map(len, examples.values())), axis=0)
        self._prior = wanted.mean(axis=0)
        found = [word_features(text) for text in texts]
        columns, weights = (
            np.concatenate([one[0] for one in found]),
            np.concatenate([one[1] for one in found]),
        )
        rows = np.repeat(np.arange(len(texts)), [len(one[0]) for one in found])

        self._examples = vectors
        nearness = self._nearness(vectors) if vectors.size else None

        def by_word(shares: Vectors) -> Vectors:
            return np.bincount(columns, weights * shares[rows], WORD_FEATURES).astype(np.float32)

        def predicted(shares: Vectors) -> Vectors:
            from_words = np.bincount(rows, weights * by_word(shares)[columns]).astype(np.float32)
            total: Vectors = from_words + SMOOTHING * shares
            return total if nearness is None else total + nearness @ shares

        # How much each example counts towards each label.
        shares = [_solve(predicted, column) for column in (wanted - self._prior).T]
        self._by_meaning = np.stack(shares, axis=1)
        self._by_word = np.stack([by_word(one) for one in shares], axis=1)

    def probabilities(self, texts: Sequence[Features], vectors: Vectors) -> Vectors:
        """A row for each text, and a column for each label."""
        scores = np.tile(self._prior, (len(texts), 1))
        if vectors.size:
            scores += self._nearness(vectors) @ self._by_meaning
        for row, (found, weights) in zip(scores, texts, strict=True):
            row += weights @ self._by_word[found]
        odds = np.exp(SHARPNESS * scores)
        shares: Vectors = odds / odds.sum(axis=1, keepdims=True)
        return shares

    def _nearness(self, vectors: Vectors) -> Vectors:
        """Of each vector to each example. It is worked out in place, since there are thousands of both."""
        near: Vectors = vectors @ self._examples.T
        near *= NARROWNESS
        near += math.log(MEANING_WEIGHT) - NARROWNESS
        np.exp(near, out=near)
        return near


async def train(name: str, embedder: Embedder | None) -> Classifier:
    examples = read_examples(name)
    texts = [text for some in examples.values() for text in some]
    vectors = await embedder.embed(texts) if embedder else np.empty((len(texts), 0), np.float32)
    return await asyncio.to_thread(Classifier, examples, vectors)


def read_examples(name: str) -> dict[str, list[str]]:
    listed = tomllib.loads(files(__package__).joinpath("examples", f"{name}.toml").read_text("utf-8"))
    return {label: lines.strip().splitlines() for label, lines in listed.items()}


def _solve(multiply: Callable[[Vectors], Vectors], wanted: Vectors) -> Vectors:
    """Conjugate gradients, which need no matrix of all the examples against each other."""
    solution, rest, direction = np.zeros_like(wanted), wanted, wanted
    for _ in range(STEPS):
        product, size = multiply(direction), float(rest @ rest)
        step = size / float(direction @ product)
        solution, rest = solution + step * direction, rest - step * product
        direction = rest + float(rest @ rest) / size * direction
    return solution


def cues(text: str, names: Iterable[str] = _CUES) -> list[str]:
    plain = folded(text).replace("’", "'")
    return [name for name in names if _CUES[name].search(plain)]


def without_cues(text: str, names: Iterable[str]) -> str:
    text = folded(text)
    for name in names:
        text = _CUES[name].sub(" ", text)
    return text


def word_features(text: str) -> Features:
    """Words, their beginnings, pairs of them, and cues. Function words count: they tell an order from a statement."""
    text, said = text[:500], ["^"]
    for word in whole_words(text):
        said += word if is_unspaced(word) else ["0" if word.isdecimal() else word]
    features = {*said, *(word[:5] for word in said), *map(" ".join, pairwise(said)), "?" * ("?" in text)}
    weights = dict.fromkeys(features, WORD_WEIGHT / len(features) ** 0.5)
    found = cues(text, [name for name in _CUES if name not in _ONLY_BESIDE])
    found = cues(text) if "erase" in found else found
    weights |= {f"{one}+{other}": CUE_WEIGHT for one, other in combinations_with_replacement(found, 2)}
    return [crc32(feature.encode()) % WORD_FEATURES for feature in weights], np.array(
        [*weights.values()], np.float32
    )
