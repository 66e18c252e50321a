"""Reads word lists, which are TOML files beside the code that uses them."""

import tomllib
from functools import cache
from importlib.resources import files


@cache
def word_lists(package: str) -> dict[str, frozenset[str]]:
    """The lists of a package's `words.toml`. Spaces separate entries, and `_` joins the words of a phrase."""
    return {name: frozenset(_entries(text)) for name, text in _read(package).items()}


def variants(package: str, name: str) -> dict[str, str]:
    """A list whose lines each hold the variants of one word. Maps every variant to the first on its line."""
    return {entry: line[0] for line in rows(package, name) for entry in line}


def rows(package: str, name: str) -> list[list[str]]:
    """The entries of a list, line by line."""
    return [_entries(line) for line in _read(package)[name].splitlines() if line]


@cache
def _read(package: str) -> dict[str, str]:
    return tomllib.loads(files(package).joinpath("words.toml").read_text("utf-8"))


def _entries(text: str) -> list[str]:
    return [entry.replace("_", " ") for entry in text.split()]
