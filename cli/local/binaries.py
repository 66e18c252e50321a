"""The Postgres and Redis programs: conda-forge's builds, fetched once into the user's cache."""

import fcntl
import os
import shutil
import sys
from pathlib import Path

from cli.local.child import Child
from cli.local.files import private_folder, tail
from factbus.errors import Unavailable

# A data folder works only with the Postgres major that made it.
POSTGRES_MAJOR = 18
PACKAGES = [f"postgresql {POSTGRES_MAJOR}.*", "redis-server"]


def cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().absolute() / "factbus"


def binaries() -> Path:
    """The folder that holds `postgres`, `initdb` and `redis-server`."""
    # Programs are patched with their path, so they are installed in place and marked afterwards.
    prefix = cache() / f"servers-{POSTGRES_MAJOR}"
    complete = prefix / "complete"
    if not complete.exists():
        with (private_folder(cache()) / "fetch.lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                _fetch(prefix, lock.fileno())
                complete.touch()
    return prefix / "bin"


def _fetch(prefix: Path, lock: int) -> None:
    print(f"Fetching Postgres and Redis from conda-forge into {prefix} (once)", file=sys.stderr, flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    log = cache() / "fetch.log"
    # In a process of its own, rattler's memory is given back. It shares the lock in case we die first.
    command: list[str | Path] = [
        sys.executable,
        "-P",
        Path(__file__).with_name("fetch.py"),
        prefix,
        *PACKAGES,
    ]
    with log.open("wb") as output:
        fetch = Child(command, cache() / "fetch.pid", stdout=output, stderr=output, pass_fds=[lock])
    if fetch.wait() != 0:
        raise Unavailable(f"cannot fetch Postgres and Redis from conda-forge: {tail(log, 1)} (see {log})")
