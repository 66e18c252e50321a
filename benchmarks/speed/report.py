"""Running the chosen rows, and printing them as Markdown."""

import argparse
import os
import platform
import sys
import time
import traceback
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil
import redis
import uvloop

from benchmarks.speed.rig import Rig, sql
from benchmarks.speed.timing import Figure


@dataclass
class Line:
    """A figure, and what it is held against. With neither `times` nor `within`, `also` decides alone."""

    work: str
    ours: Figure
    other: Figure | None = None
    times: float | None = None  # it must be at least this many times as good
    within: float | None = None  # it may cost at most this many times as much
    also: tuple[str, bool] | None = None  # a further condition, and whether it holds

    def cells(self) -> list[str]:
        gain = self.ours.merit / self.other.merit if self.other else None
        targets: list[tuple[str, bool | None]] = []
        if self.times:
            targets.append((f"{self.times:g}x or better", gain >= self.times if gain else None))
        if self.within:
            targets.append((f"at most {self.within:g}x the cost", 1 / gain <= self.within if gain else None))
        if self.also:
            targets.append(self.also)
        results = [holds for _, holds in targets]
        met = "**no**" if False in results else "yes" if results and None not in results else ""
        ratio = "" if gain is None else f"{number(1 / gain)}x the cost" if self.within else f"{number(gain)}x"
        wanted = "; ".join(target for target, _ in targets)
        return [self.work, describe(self.other), describe(self.ours), ratio, wanted, met]


Row = Callable[[Rig], Coroutine[None, None, list[Line]]]


def parser(rows: Iterable[str], description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(rows)}; by default, all")
    options.add_argument("--quick", action="store_true", help="tiny sizes, which only show that it runs")
    return options


def chosen(options: argparse.ArgumentParser, rows: Mapping[str, Row]) -> dict[str, Row]:
    names = options.parse_args().rows or list(rows)
    if unknown := set(names) - set(rows):
        options.error(f"there is no row {min(unknown)}: use any of {', '.join(rows)}")
    return {name: rows[name] for name in names}


def run(rig: Rig, rows: Mapping[str, Row], headings: Sequence[str], versions: Sequence[str] = ()) -> int:
    """A row that fails is named, and the others still run. Returns the exit code."""
    machine, failed = _machine(rig, versions), []
    lines: list[Line] = []
    for name, row in rows.items():
        started = time.monotonic()
        try:
            lines += uvloop.run(row(rig))
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"{name}: {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)
    results = table(["Work", *headings, "Ratio", "Target", "Met"], [line.cells() for line in lines])
    failures = f"**Failed, so not shown: {', '.join(failed)}.**" if failed else ""
    print("\n\n".join(filter(None, [machine, results, failures, _cpu(lines), _tried(lines)])))
    return int(bool(failed))


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def describe(figure: Figure | None) -> str:
    if figure is None:
        return ""
    details = [
        figure.setting,
        "" if figure.p99 is None else f"p99 {number(figure.p99)}",
        "" if figure.hits is None else f"hit@10 {figure.hits:.3f}",
    ]
    detail = "; ".join(filter(None, details))
    return f"{number(figure.value)} {figure.unit}" + (f" ({detail})" if detail else "")


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def _distinct(lines: Sequence[Line]) -> list[tuple[Line, Figure]]:
    """Each figure with the first line that shows it."""
    found: dict[int, tuple[Line, Figure]] = {}
    for line in lines:
        for figure in filter(None, (line.other, line.ours)):
            found.setdefault(id(figure), (line, figure))
    return list(found.values())


def _cpu(lines: Sequence[Line]) -> str:
    metered = [line for line, figure in _distinct(lines) if figure is line.ours and figure.cpu]
    names = list(dict.fromkeys(name for line in metered for name in line.ours.cpu))
    rows = []
    for line in metered:
        seconds = [*(line.ours.cpu.get(name, 0) for name in names), sum(line.ours.cpu.values())]
        rows.append([line.work, *(number(round(1e6 * one, 1)) for one in seconds)])
    title = "CPU microseconds for each message or call (that is, seconds for a million):\n\n"
    return title + table(["Work", *names, "all"], rows) if rows else ""


def _tried(lines: Sequence[Line]) -> str:
    rows = [
        [line.work, "<br>".join(map(describe, figure.tried))]
        for line, figure in _distinct(lines)
        if len(figure.tried) > 1
    ]
    title = "Every setting tried (a peer's are processes × callers in each):\n\n"
    return title + table(["Work", "Figures"], rows) if rows else ""


def _machine(rig: Rig, versions: Sequence[str]) -> str:
    info = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    models = [line.partition(": ")[2] for line in info if line.startswith("model name")]
    with redis.Redis.from_url(rig.redis.url) as bus:
        redis_version = bus.info("server")["redis_version"]
    vector = sql(
        rig.postgres.url, "SELECT default_version FROM pg_available_extensions WHERE name = 'vector'"
    )
    software = [
        f"Factbus {version('factbus-server')}",
        f"Python {platform.python_version()}",
        f"Postgres {sql(rig.postgres.url, 'SHOW server_version')[0][0]} with pgvector {vector[0][0]}",
        f"Redis {redis_version}",
        *versions,
    ]
    return (
        f"{os.cpu_count()} cores ({models[0] if models else platform.machine()}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}, "
        f"load {os.getloadavg()[0]:.1f} at the start. {', '.join(software)}. Times are medians."
        + (" **A quick run: its figures mean little.**" if rig.quick else "")
    )
