"""Clocks, CPU meters, and the figures that they give."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import psutil

T = TypeVar("T")
R = TypeVar("R")

PAUSE = 0.01
"""Seconds between lone messages, on every side, so that each meets an idle system."""


class NotDone(Exception):
    """The work that was timed did not really happen."""


def check(holds: object, expected: str) -> None:
    if not holds:
        raise NotDone(f"expected {expected}")


@dataclass
class Figure:
    value: float
    unit: str  # a rate ends in "/s"; of any other unit, less is better
    setting: str = ""
    cpu: dict[str, float] = field(default_factory=dict)  # seconds for each unit of work, by process
    p99: float | None = None
    hits: float | None = None
    tried: Sequence["Figure"] = ()

    @property
    def merit(self) -> float:
        return self.value if self.unit.endswith("/s") else 1 / self.value


def best(figures: Sequence[Figure]) -> Figure:
    return replace(max(figures, key=lambda figure: figure.merit), tried=figures)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def latency(seconds: Sequence[float], setting: str = "") -> Figure:
    return Figure(1000 * percentile(seconds, 0.5), "ms", setting, p99=1000 * percentile(seconds, 0.99))


class Meter:
    """The time that a block takes, and the CPU time of this process and the named ones."""

    def __init__(self, pids: Mapping[str, int]) -> None:
        self._pids = pids

    def __enter__(self) -> Self:
        self._before = {name: cpu_seconds(pid) for name, pid in self._pids.items()}
        self._own = time.process_time()
        self.started = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self.started
        own = time.process_time() - self._own
        self.cpu = {name: cpu_seconds(pid) - self._before[name] for name, pid in self._pids.items()}
        self.cpu["driver"] = own

    def rate(self, units: int, unit: str, setting: str = "") -> Figure:
        return Figure(units / self.seconds, f"{unit}/s", setting, self.per(units))

    def latency(self, seconds: Sequence[float], setting: str = "") -> Figure:
        return replace(latency(seconds, setting), cpu=self.per(len(seconds)))

    def per(self, units: int) -> dict[str, float]:
        return {name: seconds / units for name, seconds in self.cpu.items()}


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, living or ended."""
    total = 0.0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


async def together(callers: int, call: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """The replies, in the order of their arrival."""
    waiting, replies = iter(items), []

    async def caller() -> None:
        for item in waiting:
            replies.append(await call(item))

    await asyncio.gather(*(caller() for _ in range(callers)))
    return replies


async def in_turn(
    call: Callable[[T], Awaitable[R]], items: Iterable[T], pause: float = 0
) -> tuple[list[float], list[R]]:
    """The seconds that each call took, and its reply."""
    seconds, replies = [], []
    for item in items:
        started = time.perf_counter()
        replies.append(await call(item))
        seconds.append(time.perf_counter() - started)
        await asyncio.sleep(pause)
    return seconds, replies


def chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
