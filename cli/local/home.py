"""One `up`'s hold on FACTBUS_HOME."""

import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cli.local.child import wait_until
from cli.local.files import try_lock
from factbus._local import home, local_file, lock_file
from factbus.errors import Conflict, Invalid, Unavailable


@contextmanager
def hold_home() -> Iterator[Path]:
    """Lock the home. `local_file()` is absent on entry, and goes when we do, even by kill -9."""
    folder = home()
    try:
        _make_private(folder)
        lock_file().touch(mode=0o600)
        lock = lock_file().open("wb")
    except OSError as error:
        raise Unavailable(f"cannot use {folder} as FACTBUS_HOME: {error.strerror}") from None
    with lock:
        # The wait lets the sweeper of a killed `up` finish.
        if not wait_until(lambda: try_lock(lock), 0.5):
            raise Conflict(f"Factbus is already running in {folder}: stop it, or set another FACTBUS_HOME")
        local_file().unlink(missing_ok=True)
        # The sweeper shares the lock, so it can never remove the next run's file.
        with subprocess.Popen(
            ["/bin/sh", "-c", 'read _; rm -f -- "$1"', "sweeper", local_file()],
            stdin=subprocess.PIPE,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        ):
            yield folder


def _make_private(folder: Path) -> None:
    """A folder that already holds files may serve other ends too, so its permissions are left alone."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    if not mode & stat.S_ISVTX and not any(folder.iterdir()):
        folder.chmod(0o700)
    elif mode & stat.S_IWOTH:
        raise Invalid(f"other users can write to {folder}: set FACTBUS_HOME to a folder of its own")
