"""Runs the Procfile's processes, and restarts whatever dies."""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from honcho.environ import parse_procfile

from cli.local.child import STOP_SECONDS, Child
from cli.local.servers import Server
from factbus._backoff import Backoff
from factbus.errors import FactbusError

STEADY_SECONDS = 5
MAX_PAUSE_SECONDS = 10


class Process:
    """One line of the Procfile. Its output goes straight to ours."""

    def __init__(self, name: str, command: str, env: Mapping[str, str], pid_folder: Path) -> None:
        self.name = name
        # No shell stays in between, so the child that we watch and signal is the process itself.
        self._command = ["/bin/sh", "-c", f"exec env {command}"]
        self._env = env
        self._pid_file = pid_folder / name
        self.child = self._spawn()

    @property
    def running(self) -> bool:
        return self.child.running

    def launch(self) -> None:
        self.child.kill()
        self.child = self._spawn()

    def _spawn(self) -> Child:
        return Child(self._command, self._pid_file, env=self._env)


class Restarter:
    """Restarts at once what had run steadily, and ever more slowly what keeps dying."""

    def __init__(self, service: Process | Server) -> None:
        self._service = service
        self._launched = time.monotonic()
        self._backoff = Backoff(0.25, MAX_PAUSE_SECONDS)
        self._pause = 0.0

    def check(self) -> None:
        age = time.monotonic() - self._launched
        if self._service.running:
            if age > STEADY_SECONDS:
                self._pause = 0
                self._backoff.reset()
        elif age >= self._pause:
            self._restart()

    def _restart(self) -> None:
        hint = f" (see {self._service.log})" if isinstance(self._service, Server) else ""
        say(f"{self._service.name} ended; restarting it{hint}")
        try:
            self._service.launch()
        except (FactbusError, OSError) as error:
            say(f"cannot restart {self._service.name} yet: {error}")
        self._launched = time.monotonic()
        self._pause = self._backoff.next()


def procfile() -> Mapping[str, str]:
    """Commands by name. A wheel carries the Procfile inside `cli`; a checkout has it at the root."""
    cli = Path(__file__).parents[1]
    file = cli / "Procfile" if (cli / "Procfile").exists() else cli.parent / "Procfile"
    return dict(parse_procfile(file.read_text("utf-8")).processes)


@contextmanager
def run_procfile(env: Mapping[str, str], pid_folder: Path) -> Iterator[Sequence[Process]]:
    processes = []
    try:
        for name, command in procfile().items():
            processes.append(Process(name, command, env, pid_folder))
        yield processes
    finally:
        for process in processes:
            process.child.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        for process in processes:
            process.child.wait_or_kill(deadline)


def say(line: str) -> None:
    print(f"factbus: {line}", file=sys.stderr, flush=True)
