"""Builds an index by hand, and reads it as `search` and `context` do."""

from datetime import UTC, datetime, timedelta

import numpy as np

from factbus.models import ContextRequest, Fact
from factbus.tools import Search
from retrieval.classifier import read_examples
from retrieval.context.assemble import assemble
from retrieval.evidence import Question, gist
from retrieval.index import Index
from retrieval.items import Item
from retrieval.rank import search
from retrieval.readings import LABELS, Reading

NOW = datetime(2026, 6, 1, tzinfo=UTC)
NO_INTENT = dict.fromkeys(read_examples("queries"), 0.0)


def note(words, *, days=1, speaker=None, sessions=(), **fields):
    fields = {
        "id": words,
        "slot": words,
        "kind": "note",
        "category": "user",
        "key": "note",
        "value": words,
        "channel": "slack",
        "source": "slack" if speaker or "messages" in fields else "a",  # else a tool wrote it, in no chat
        "about": speaker and f"slack:{speaker}",
        "at": NOW - timedelta(days=days),
    } | fields
    fact = Fact(text=words, audience="person", version=1, written_by="a", **fields)
    return Item(fact.slot, fact, words, "fact", speaker, list(sessions))


def keyed(category, key, value, **fields):
    return note(f"{category} {key}: {value}", kind="value", category=category, key=key, value=value, **fields)


def reading(vector):
    return Reading(vector[None], np.zeros((1, len(LABELS)), np.float32))


def index_of(*items, vectors=()):
    index = Index()
    for item in items:
        index.put(item)
    for item, vector in zip(items, vectors, strict=False):
        index.set_reading(item.id, reading(vector))
    return index


def unit(*values):
    vector = np.array([*values, *[0] * (8 - len(values))], np.float32)
    return vector / np.linalg.norm(vector)


def searched(indexes, query, vector=None, asker=None, **options):
    return search(indexes, Question(gist(query), vector, NOW, asker), Search(query=query, **options))


def context_of(indexes, query, vector=None, asker=None, intent=None, **options):
    intents = NO_INTENT | ({intent: 1.0} if intent else {})
    request = ContextRequest(query=query, **options)
    return assemble(indexes, request, Question(gist(query), vector, NOW, asker), intents)


def relevant(indexes, query, vector=None, **options):
    return context_of(indexes, query, vector, include=["relevant"], **options).facts
