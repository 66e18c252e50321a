"""How programs find the `factbus up` that runs on this machine."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from factbus.errors import Unavailable


class Local(msgspec.Struct):
    """What a running `up` writes to `local_file()`, readable by its user alone. The token is an admin's."""

    url: str
    token: str
    database_url: str
    redis_url: str


def home() -> Path:
    return Path(os.environ.get("FACTBUS_HOME") or "~/.factbus").expanduser().absolute()


def local_file() -> Path:
    return home() / "local.json"


def lock_file() -> Path:
    return home() / "up.lock"


def read_local(instead: str) -> Local:
    """`instead` names the settings that would make a local `up` needless."""
    with suppress(FileNotFoundError):
        local = msgspec.json.decode(local_file().read_bytes(), type=Local)
        if _is_running():
            return local
    raise Unavailable(f"Factbus is not running in {home()}: run `factbus up`, or set {instead}")


def _is_running() -> bool:
    """A power cut leaves the file behind, and by then its port may be someone else's."""
    import fcntl  # absent on Windows, where there is no `up` either

    with lock_file().open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
