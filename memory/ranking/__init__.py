"""Ranking of facts for `search` and `context`, over in-memory indexes."""

from memory.ranking.index import Entry, Index
from memory.ranking.rank import relevant, search

__all__ = ["Entry", "Index", "relevant", "search"]
