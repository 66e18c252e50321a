"""Folders, files and locks that belong to one user."""

import fcntl
import os
import tempfile
from pathlib import Path
from typing import IO

from factbus.errors import Unavailable


def private_folder(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise Unavailable(f"cannot use the folder {folder}: {error.strerror}") from None
    return folder


def write_private(file: Path, text: str) -> None:
    """Replace the file in one step, with mode 0600."""
    descriptor, draft = tempfile.mkstemp(dir=file.parent)
    with os.fdopen(descriptor, "wb") as stream:
        stream.write(text.encode())
        stream.flush()
        os.fsync(descriptor)
    Path(draft).replace(file)


def try_lock(file: IO[bytes]) -> bool:
    """The lock lasts until every process that has this open file closes it or dies."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def tail(log: Path, lines: int) -> str:
    return "\n".join(log.read_text("utf-8", "replace").strip().splitlines()[-lines:])
