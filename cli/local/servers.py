"""Private, durable Postgres and Redis servers on loopback, each kept in one folder."""

import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from psycopg import pq

from cli.local.binaries import binaries
from cli.local.child import Child, end_leftover, free_port, wait_until
from cli.local.files import private_folder, tail, try_lock, write_private
from factbus.errors import Conflict, Invalid, Unavailable

START_SECONDS = 120
RELEASE_SECONDS = 30
# Postgres cuts paths off at 1,024 bytes, and needs room for its own file names.
MAX_FOLDER_BYTES = 900

POSTGRES_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "on",
    "synchronous_commit": "on",
    "jit": "off",
    "shared_buffers": "128MB",
    "max_connections": "200",
    # Errors, their details and their statements can all quote what users said.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
    # Keeps shared memory in the private folder. A container's /dev/shm is also too small.
    "dynamic_shared_memory_type": "mmap",
}

REDIS_SETTINGS = """
bind 127.0.0.1
appendonly yes
appendfsync always
maxmemory-policy noeviction
save ""
loglevel warning
# A crash report quotes the command in progress.
crash-log-enabled no
"""


class Server(ABC):
    """Starting one ends any server left on its folder. `url` stays the same across restarts."""

    stop_signal = signal.SIGTERM

    def __init__(self, folder: Path) -> None:
        self.name = type(self).__name__
        self.folder = private_folder(folder.absolute())
        self.log = self.folder / "log"
        self.port = free_port()
        self._password_file = self.folder / "password"
        if not self._password_file.exists():
            write_private(self._password_file, secrets.token_hex(24))
        self._password = self._password_file.read_text()
        self._pid_file = self.folder / "pid"
        self._child: Child | None = None

    @property
    def pid(self) -> int:
        if self._child is None:
            raise Unavailable(f"{self.name} has not been started")
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.running

    def start(self) -> None:
        """Return once the server takes connections."""
        if not (self.running and self._accepts()):
            self.launch()
            self.wait_ready()

    def launch(self) -> None:
        """Start the server afresh, without waiting for it."""
        self.kill()
        end_leftover(self._pid_file)
        # Every process of a server inherits this lock, so it is free only when the last has gone.
        with (self.folder / "lock").open("wb") as lock:
            if not wait_until(lambda: try_lock(lock), RELEASE_SECONDS):
                raise Conflict(f"another {self.name} still uses {self.folder}")
            self._child = self._spawn(self._prepare(lock.fileno()), lock.fileno())

    def wait_ready(self) -> None:
        if not (wait_until(lambda: not self.running or self._accepts(), START_SECONDS) and self.running):
            self.kill()
            raise self._failure()

    def stop(self) -> None:
        if self._child:
            self._child.stop()

    def kill(self) -> None:
        """SIGKILL the server and its children."""
        if self._child:
            self._child.kill()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @abstractmethod
    def _prepare(self, lock: int) -> Sequence[str | Path]:
        """Make the folder ready, and give the server's command."""

    @abstractmethod
    def _accepts(self) -> bool: ...

    def _spawn(self, command: Sequence[str | Path], lock: int) -> Child:
        with self.log.open("ab") as log:
            return Child(
                command,
                self._pid_file,
                self.stop_signal,
                cwd=self.folder,
                # The user's PG* settings, locale and API keys stay out.
                env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
                umask=0o077,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
            )

    def _failure(self) -> Unavailable:
        return Unavailable(
            f"{self.name} did not start: {' '.join(tail(self.log, 3).split())} (see {self.log})"
        )


class Postgres(Server):
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave

    def __init__(self, folder: Path, bin_dir: Path | None = None) -> None:
        if len(bytes(folder.absolute())) > MAX_FOLDER_BYTES:
            raise Invalid(
                f"Postgres cannot use a folder whose path is over {MAX_FOLDER_BYTES} bytes: {folder}"
            )
        super().__init__(folder)
        self.url = f"postgresql://postgres:{self._password}@127.0.0.1:{self.port}/postgres"
        self._bin_dir = (bin_dir or binaries()).absolute()
        self._data = self.folder / "data"

    def _prepare(self, lock: int) -> Sequence[str | Path]:
        if not self._data.exists():
            self._initialise(lock)
        # After a crash this may name a zombie or a stranger, which Postgres would take for a live server.
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"--{name}={value}" for name, value in POSTGRES_SETTINGS.items()]
        return self._command("postgres", "-D", self._data, f"--port={self.port}", *settings)

    def _initialise(self, lock: int) -> None:
        """Build the data folder under another name, so that an interrupted run leaves no half of one."""
        draft = self.folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        private_folder(draft)
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(draft, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=postgres", "--auth=scram-sha-256", "--pwfile=password", "--no-instructions"]
        command = self._command("initdb", "-D", draft, "--encoding=UTF8", *options, *self._locale())
        if self._spawn(command, lock).wait() != 0:
            raise self._failure()
        draft.rename(self._data)

    def _locale(self) -> list[str]:
        """Options that fold non-ASCII case whatever the user's locale."""
        version = subprocess.check_output([self._bin_dir / "postgres", "--version"], text=True)
        if int(re.findall(r"\d+", version)[0]) < 17:
            return ["--locale=C.UTF-8"]
        return ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]

    def _command(self, program: str, *arguments: str | Path) -> list[str | Path]:
        command = [self._bin_dir / program, *arguments]
        if os.geteuid() == 0:
            return [sys.executable, "-IS", Path(__file__).with_name("as_nobody.py"), *command]
        return command

    def _accepts(self) -> bool:
        try:
            # The last line is the server's status; pg_ctl waits on it too.
            ready = (self._data / "postmaster.pid").read_bytes().rstrip().endswith(b"\nready")
        except FileNotFoundError:
            return False
        # Asking any sooner would fill the log with refusals.
        return ready and pq.PGconn.ping(f"{self.url}?connect_timeout=5".encode()) == pq.Ping.OK


class Redis(Server):
    def __init__(self, folder: Path, program: Path | None = None) -> None:
        super().__init__(folder)
        self.url = f"redis://default:{self._password}@127.0.0.1:{self.port}/0"
        self._program = (program or binaries() / "redis-server").absolute()

    def _prepare(self, lock: int) -> Sequence[str | Path]:
        settings = f"port {self.port}\nrequirepass {self._password}{REDIS_SETTINGS}"
        write_private(self.folder / "redis.conf", settings)
        return [self._program, "redis.conf"]

    def _accepts(self) -> bool:
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=5) as connection:
                connection.sendall(f"AUTH {self._password}\r\nPING\r\n".encode())
                with connection.makefile("rb") as replies:
                    return [replies.readline(), replies.readline()] == [b"+OK\r\n", b"+PONG\r\n"]
        except OSError:
            return False
