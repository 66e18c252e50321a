"""A real `factbus up` on a temporary home, for the demo and benchmarks."""

import os
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from cli.local.child import STOP_SECONDS, Child, wait_until
from cli.local.files import tail
from factbus._local import Local, local_file
from factbus.errors import Unavailable

# A first run downloads the servers and the embedding model.
READY_SECONDS = 900
TAIL_LINES = 30


@contextmanager
def throwaway(env: Mapping[str, str] | None = None) -> Iterator[Local]:
    """`env` adds to this process's environment. On any failure the end of the log goes to stderr."""
    with tempfile.TemporaryDirectory(prefix="factbus-") as folder:
        home = Path(folder)
        log, ready = home / "up.log", home / local_file().name
        with log.open("ab") as output:
            up = Child(
                [Path(sysconfig.get_path("scripts")) / "factbus", "up", "--port", "0"],
                home / "up.pid",
                env={**os.environ, **(env or {}), "FACTBUS_HOME": folder},
                stdout=output,
                stderr=output,
            )
        try:
            wait_until(lambda: ready.exists() or not up.running, READY_SECONDS)
            if not ready.exists():
                raise Unavailable(f"`factbus up` did not start: {tail(log, 1)}")
            yield msgspec.json.decode(ready.read_bytes(), type=Local)
        except Exception:
            print(f"The log of `factbus up` ends:\n{tail(log, TAIL_LINES)}", file=sys.stderr)
            raise
        finally:
            up.ask_to_stop()
            # It stops its processes, then Redis, then Postgres, and each may take its time.
            up.wait_or_kill(time.monotonic() + 3 * STOP_SECONDS)
