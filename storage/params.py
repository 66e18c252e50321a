"""Batches as query parameters. msgspec writes them far faster than the driver would."""

from collections.abc import Iterable, Sequence

import msgspec

_encode = msgspec.json.Encoder().encode


def as_json(value: object) -> str:
    return _encode(value).decode()


def as_array(items: Iterable[object]) -> str:
    """JSON and Postgres quote alike, given no control characters: ids, keys and JSON texts have none."""
    return "{" + _encode(list(items))[1:-1].decode() + "}"


def as_columns(names: str, rows: Sequence[tuple[object, ...]]) -> dict[str, str]:
    """An array for each of these columns, to be joined again by `unnest`."""
    return {name: as_array(column) for name, *column in zip(names.split(), *rows, strict=True)}
