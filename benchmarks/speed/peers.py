"""The peers' side of each row. They run in an environment of their own, with telemetry off."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.rig import PATIENCE, ROOT, Rig
from benchmarks.speed.texts import CHATTER
from benchmarks.speed.timing import Figure, best, check, latency
from cli.local.binaries import cache
from cli.local.files import private_folder

PINS = Path(__file__).with_name("peers.lock")
TRIAL_SECONDS = 5


class Setting(NamedTuple):
    processes: int
    callers: int  # in each process
    variant: str  # mem0: "HNSW" (its default) or "exact scan"; LangGraph: "threads" or "async"

    def __str__(self) -> str:
        return f"{self.processes} × {self.callers} callers, {self.variant}"


class Job(NamedTuple):
    peer: str
    call: str
    items: Sequence[object]
    settings: Sequence[Setting]
    model: str = "instant"
    known: Sequence[object] = ()  # stored before the clock starts
    pause: float = 0


def rate(rig: Rig, job: Job, unit: str) -> Figure:
    """Each trial gets as far through the items as it can in a few seconds."""
    figures = []
    for setting, (starts, ends, counts) in run(rig, job, rig.size(TRIAL_SECONDS, 1)):
        figures.append(Figure(sum(counts) / (max(ends) - min(starts)), f"{unit}/s", f"{job.peer}, {setting}"))
    return best(figures)


def delay(rig: Rig, job: Job) -> Figure:
    figures = []
    for setting, (starts, ends, counts) in run(rig, job):
        seconds = [end - start for start, end in zip(starts, ends, strict=True)]
        hits = sum(counts) / len(counts) if job.call == "search" else None
        figures.append(replace(latency(seconds, f"{job.peer}, {setting.variant}"), hits=hits))
    return best(figures)


def run(rig: Rig, job: Job, seconds: float = PATIENCE) -> list[tuple[Setting, list[Sequence[float]]]]:
    """For each setting: when the calls started, when they ended, and what they counted."""
    home = private_folder(rig.folder / "peer")
    source, target = home / "job.json", home / "trials.json"
    more = {"database_url": rig.clean_slate(), "seconds": seconds, "chatter": CHATTER}
    source.write_text(json.dumps(job._asdict() | more | {"settings": [s._asdict() for s in job.settings]}))
    env = {
        "PATH": os.defpath,
        "HOME": str(home),
        "MEM0_DIR": str(home),
        "MEM0_TELEMETRY": "False",
        "LANGSMITH_TRACING": "false",
        "OPENAI_BASE_URL": rig.double_url,
        "OPENAI_API_KEY": "double",
        "OPENBLAS_NUM_THREADS": "1",
    }
    command: list[str | Path] = [_python(), "-P", Path(__file__).with_name("peer_script.py"), source, target]
    with rig.child(job.peer, command, env) as child:
        check(child.wait() == 0, f"{job.peer} to finish its work")
    trials = json.loads(target.read_text())
    return [
        (setting, list(zip(*done, strict=True))) for setting, done in zip(job.settings, trials, strict=True)
    ]


def versions() -> list[str]:
    pins = PINS.read_text().splitlines()
    return [
        pin.replace("==", " ")
        for pin in pins
        if pin.startswith(("mem0ai=", "langgraph-checkpoint-postgres="))
    ]


def _python() -> Path:
    folder = cache() / "bench-peers"
    installed = folder / PINS.name
    if not (installed.exists() and installed.read_text() == PINS.read_text()):
        uv = shutil.which("uv") or ROOT / ".tools/bin/uv"
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run(
            [uv, "pip", "sync", "--quiet", "--compile-bytecode", "--python", folder, PINS], check=True
        )
        shutil.copy(PINS, installed)
    return folder / "bin/python"
