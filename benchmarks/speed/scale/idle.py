"""A default `factbus up`: how soon it is ready, how fast a command answers, and what it costs at rest."""

import asyncio
import subprocess
import time

from benchmarks.speed.report import Line
from benchmarks.speed.rig import Rig
from benchmarks.speed.timing import Figure, Meter, check, family, latency
from cli.local.child import wait_until
from cli.local.throwaway import READY_SECONDS
from factbus._local import local_file
from tests.stack import FACTBUS, clean_env

PLACE = ["--channel", "chat", "--sender", "reader"]


def command(env: dict[str, str], *arguments: object) -> str:
    done = subprocess.run([FACTBUS, *map(str, arguments)], env=env, capture_output=True, text=True)
    check(done.returncode == 0, f"`factbus {arguments[0]}` to succeed: {done.stderr}")
    return done.stdout


async def idle(rig: Rig) -> list[Line]:
    home = rig.folder / "home"
    env, ready = clean_env(FACTBUS_HOME=home), home / local_file().name
    starts, answers = [], []
    for last in [False] * rig.size(3, 1) + [True]:
        started = time.perf_counter()
        with rig.child("up", [FACTBUS, "up", "--port", "0"], env) as up:
            wait_until(lambda: ready.exists() or not up.running, READY_SECONDS)
            check(ready.exists(), "`factbus up` to start")
            starts.append(time.perf_counter() - started)
            # Memory counts once every process has done some work, and so has loaded all that it needs.
            command(env, "say", "I live in Lisbon", *PLACE)
            if last:
                for _ in range(rig.size(9, 2)):
                    started = time.perf_counter()
                    check("Lisbon" in command(env, "context", "Where do I live?", *PLACE), "the fact")
                    answers.append(time.perf_counter() - started)
                resting = await _at_rest(up.pid, rig.size(30, 2))
    start, answer = latency(starts[1:]).value / 1000, latency(answers).value / 1000
    return [
        _limited("A warm `factbus up`, until ready", Figure(start, "s"), 5),
        _limited("`factbus context`, from start to exit", Figure(answer, "s"), 0.4),
        *resting,
    ]


async def _at_rest(pid: int, seconds: float) -> list[Line]:
    await asyncio.sleep(seconds / 6)
    with Meter({"up": pid}) as meter:
        await asyncio.sleep(seconds)
    memory = [process.memory_full_info() for process in family(pid)]
    # Only Linux has PSS, which shares each page out among the processes that map it.
    pss = sum(getattr(one, "pss", one.rss) for one in memory) / 1e6
    rss = sum(one.rss for one in memory) / 1e6
    return [
        _limited("Idle memory of all processes, PSS", Figure(pss, "MB", f"{len(memory)} processes"), 700),
        Line("The same as summed RSS, which counts shared pages many times", Figure(rss, "MB")),
        _limited(
            "Idle CPU of all processes", Figure(100 * meter.cpu["up"] / meter.seconds, "% of a core"), 2
        ),
    ]


def _limited(work: str, figure: Figure, limit: float) -> Line:
    return Line(work, figure, also=(f"under {limit} {figure.unit}", figure.value < limit))
