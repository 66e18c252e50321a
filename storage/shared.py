"""Lookups by key that concurrent callers share."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import partial
from typing import Generic, TypeVar

from factbus.together import Together
from storage.database import Space

V = TypeVar("V")


class Shared(Generic[V]):
    """Makes one query per space serve all who ask at the same time."""

    def __init__(self, load: Callable[[Space, Collection[str]], Awaitable[Mapping[str, V]]]) -> None:
        self._load = load
        self._spaces: dict[str, Together[Collection[str], dict[str, V]]] = {}

    async def __call__(self, space: Space, keys: Collection[str]) -> dict[str, V]:
        if space.name not in self._spaces:
            self._spaces[space.name] = Together(partial(self._for_all, space), size=len)
        return await self._spaces[space.name](keys)

    async def _for_all(self, space: Space, asked: list[Collection[str]]) -> list[dict[str, V]]:
        found = await self._load(space, {key for keys in asked for key in keys})
        return [{key: found[key] for key in keys if key in found} for keys in asked]
