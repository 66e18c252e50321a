"""The files of an export, be it one file, a folder or a .zip."""

import io
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from factbus.errors import Invalid, TooLarge

MAX_RATIO = 200
"""How many times its own size an archive may unpack to. Chats reach about 30."""
FREE_SIZE = 16 * 2**20
MAX_LINE = 2**20


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    open: Callable[[], IO[bytes]]

    def start(self) -> str:
        """Enough of the text to tell its format."""
        with self.open() as stream:
            return stream.read(65_536).decode("utf-8-sig", errors="replace")

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        with io.TextIOWrapper(self.open(), encoding="utf-8-sig") as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise TooLarge(f"line {number} is longer than {MAX_LINE:,} characters")
                if line := line.rstrip():
                    yield number, line


@contextmanager
def listing(path: Path) -> Iterator[list[File]]:
    """The files at `path`. While they are read, a damaged one raises `Invalid`."""
    try:
        if path.is_dir():
            found = (file for file in sorted(path.rglob("*")) if file.is_file())
            yield _visible([_on_disk(file, file.relative_to(path).as_posix()) for file in found])
        elif not path.exists():
            raise Invalid("there is no such file or folder")
        elif not path.is_file():
            raise Invalid("a pipe or device cannot be read twice; save it to a file first")
        elif path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
            # Slack writes UTF-8 names without marking them so.
            with zipfile.ZipFile(path, metadata_encoding="utf-8") as archive:
                yield _visible(_members(archive, path.stat().st_size))
        else:
            yield [_on_disk(path, path.name)]
    except UnicodeDecodeError:
        raise Invalid("it is not UTF-8 text; save it as UTF-8") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise Invalid(f"the archive is damaged: {error}") from None
    except OSError as error:
        raise Invalid(f"it cannot be read: {error.strerror or error}") from None


def _on_disk(path: Path, name: str) -> File:
    return File(_named(name), lambda: path.open("rb"))


def _members(archive: zipfile.ZipFile, size: int) -> list[File]:
    members = sorted(archive.infolist(), key=lambda member: member.filename)
    # zipfile unpacks no more than the declared sizes, but only of stored and deflated members.
    if sum(member.file_size for member in members) > max(FREE_SIZE, MAX_RATIO * size):
        raise TooLarge(f"the archive unpacks to more than {MAX_RATIO} times its size")
    for member in members:
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Invalid("the archive is encrypted or oddly compressed; unpack it and import the folder")
    return [
        File(_named(member.filename), partial(archive.open, member))
        for member in members
        if not member.filename.endswith("/")
    ]


def _named(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))


def _visible(files: list[File]) -> list[File]:
    """Leave out what macOS adds to folders and archives."""
    return [file for file in files if not file.path.name.startswith(".")]
