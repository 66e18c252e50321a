"""Export files."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO

import msgspec

from factbus import _wire as wire
from factbus.errors import Invalid
from factbus.operations import EXPORT_FORMAT

RUN_LINES = 1000
RUN_BYTES = 4 * 2**20


class _Frame(msgspec.Struct):
    factbus_export: int | None = None
    space: str | None = None
    end: int | None = None


def writing(file: str | os.PathLike[str] | BinaryIO) -> AbstractContextManager[BinaryIO]:
    if isinstance(file, str | os.PathLike):
        return open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600))
    return nullcontext(file)


def runs(path: Path) -> Iterator[bytes]:
    """The bodies of the requests that load this export. A file that is not whole is refused before any."""
    space = check(path)
    run: list[msgspec.Raw] = []
    size = 0
    for number, line in _lines(path):
        frame = _frame(number, line)
        if frame.space is None and frame.end is None:
            run.append(msgspec.Raw(line))
            size += len(line)
        if frame.end is not None or len(run) >= RUN_LINES or size >= RUN_BYTES:
            yield msgspec.json.encode({"space": space, "records": run})
            run, size = [], 0


def check(path: Path) -> str:
    """The space that a whole export is of."""
    first = last = _Frame()
    count = 0
    for count, (number, line) in enumerate(_lines(path)):
        last = _frame(number, line)
        first = first if count else last
    if first.factbus_export is None or first.space is None:
        raise Invalid(f"{path} is not a Factbus export")
    if first.factbus_export > EXPORT_FORMAT:
        raise Invalid(f"{path} was written by a newer Factbus: upgrade this one")
    if last.end != count:
        raise Invalid(f"{path} is cut short, or has lost lines: export it again")
    return first.space


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line.encode()) for number, line in enumerate(file, 1) if line.strip())
    except UnicodeDecodeError:
        raise Invalid(f"{path} is not UTF-8") from None


def _frame(number: int, line: bytes) -> _Frame:
    try:
        return wire.decode(line, _Frame)
    except Invalid as error:
        raise Invalid(f"line {number} of the export is damaged: {error}") from None
