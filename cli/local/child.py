"""A child process that cannot outlive its parent."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

STOP_SECONDS = 10

# Its input ends when the parent dies, however it dies. Unlike Linux's parent-death signal, this
# reaches the whole process group, does not depend on the starting thread, and works on macOS.
GUARD = """
read _
kill -s "$1" -- "-$2"
for _ in $(seq 50); do kill -s 0 -- "-$2" || exit; sleep 0.1; done
kill -s KILL -- "-$2"
"""


class Child:
    """`pid_file` lets a later run end the process, should its guard die along with the parent."""

    def __init__(
        self,
        command: Sequence[str | Path],
        pid_file: Path,
        stop_signal: signal.Signals = signal.SIGTERM,
        **options: Any,
    ) -> None:
        self._pid_file = pid_file
        self._stop_signal = stop_signal
        # In a session of its own, Ctrl-C reaches only the parent, which stops its children in order.
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)
        self.pid = self._process.pid
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", GUARD, "guard", stop_signal.name.removeprefix("SIG"), str(self.pid)],
            env={"PATH": os.environ.get("PATH", os.defpath)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        with suppress(psutil.NoSuchProcess):
            pid_file.write_text(_identity(psutil.Process(self.pid)))

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def wait(self) -> int:
        """Wait for the process to end by itself, and give its exit code."""
        try:
            return self._process.wait()
        finally:
            self.kill()

    def ask_to_stop(self) -> None:
        self._process.send_signal(self._stop_signal)

    def wait_or_kill(self, deadline: float) -> None:
        wait_until(lambda: not self.running, deadline - time.monotonic())
        self.kill()

    def stop(self) -> None:
        self.ask_to_stop()
        self.wait_or_kill(time.monotonic() + STOP_SECONDS)

    def kill(self) -> None:
        """SIGKILL the process and all that it started. Also tidies up after one that has ended."""
        if self._guard.returncode is not None:
            return
        if self.running:
            _kill_family(psutil.Process(self.pid))
        _kill_group(self.pid)
        self._process.wait()
        self._guard.kill()
        self._guard.communicate()
        self._pid_file.unlink(missing_ok=True)


def end_leftover(pid_file: Path) -> None:
    """Kill the process that an earlier `Child` recorded, but never another that now has its id."""
    with suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
        identity = pid_file.read_text()
        process = psutil.Process(int(identity.partition(" ")[0]))
        if _identity(process) == identity:
            _kill_family(process)
            _kill_group(process.pid)
    pid_file.unlink(missing_ok=True)


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def free_port(port: int = 0) -> int:
    """Check that a loopback port can be bound; 0 picks one."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        return int(listener.getsockname()[1])


def _identity(process: psutil.Process) -> str:
    return f"{process.pid} {process.create_time()}"


def _kill_family(parent: psutil.Process) -> None:
    """Postgres's children leave its process group, so they are found by descent."""
    family = [parent]
    with suppress(psutil.NoSuchProcess):
        parent.suspend()  # so that it starts no more
        family += parent.children(recursive=True)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: all(map(_ended, family)), STOP_SECONDS)


def _kill_group(leader: int) -> None:
    # macOS refuses to signal a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _ended(process: psutil.Process) -> bool:
    try:
        # A threaded process shows as a zombie while its last threads still hold its files.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True
