"""Unit vectors, kept in eight bits a number. That holds a cosine to about 0.001, and scans four times faster."""

import numkong
import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
Rows = NDArray[np.intp]


class Matrix:
    """Grows as rows are set. A row that was never set has NaN for every cosine."""

    __slots__ = ("_scales", "_steps")

    def __init__(self, width: int = 0) -> None:
        self._steps: NDArray[np.int8] = np.empty((0, width), np.int8)
        self._scales: Vector = np.empty(0, np.float32)

    @property
    def width(self) -> int:
        return int(self._steps.shape[1])

    def set(self, first: int, vectors: Vector) -> None:
        end = first + len(vectors)
        if (missing := end - len(self._scales)) > 0:
            missing = max(missing, len(self._scales) // 2)
            self._steps = np.concatenate([self._steps, np.zeros((missing, self.width), np.int8)])
            self._scales = np.concatenate([self._scales, np.full(missing, np.nan, np.float32)])
        self._steps[first:end], self._scales[first:end] = _quantise(vectors)

    def get(self, rows: Rows) -> Vector:
        """Zeros stand for the rows that were never set."""
        if not len(self._scales):
            return np.zeros((len(rows), self.width), np.float32)
        vectors: Vector = self._steps.take(rows, axis=0, mode="clip").astype(np.float32)
        vectors *= (np.fmax(self._scales.take(rows, mode="clip"), 0) * (rows < len(self._scales)))[:, None]
        return vectors

    def cosines(self, vector: Vector | None, count: int) -> Vector:
        """With each of the first `count` rows."""
        cosines = np.full(count, np.nan, np.float32)
        held = min(count, len(self._scales))
        if vector is not None and len(vector) == self.width and held:
            steps, scale = _quantise(vector[None])
            products = np.asarray(numkong.dot(self._steps[:held], steps[0]), np.float32)
            cosines[:held] = products * self._scales[:held] * scale
        return cosines


def _quantise(vectors: Vector) -> tuple[NDArray[np.int8], Vector]:
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales
