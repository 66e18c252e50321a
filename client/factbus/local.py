"""How programs find the `factbus up` that runs on this machine."""

import os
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


def read_local(instead: str) -> Local:
    """`instead` names the settings that would make a local `up` needless."""
    try:
        return msgspec.json.decode(local_file().read_bytes(), type=Local)
    except FileNotFoundError:
        raise Unavailable(f"Factbus is not running in {home()}: run `factbus up`, or set {instead}") from None
