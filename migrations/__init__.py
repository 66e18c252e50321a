"""Numbered, forward-only SQL files. One that has been released is never edited."""

from importlib.resources import files

NAMES = sorted(file.name for file in files(__name__).iterdir() if file.name.endswith(".sql"))


def read(name: str) -> bytes:
    return files(__name__).joinpath(name).read_bytes()
