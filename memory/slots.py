"""How slots are named. A topic is three digests in a row (subject, key, item), so prefixes select."""

from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from factbus.models import SPEAKER, Kind, normalise
from memory.audiences import KEY_LENGTH, Viewpoint, digest
from memory.handles import usual_handle

_NO_ITEM = "0" * KEY_LENGTH


class Slot(NamedTuple):
    audience: str
    topic: str

    @property
    def id(self) -> str:
        return digest(*self)


class Subject(NamedTuple):
    """A category. In a group, `owner` is the handle of the speaker whose own it is."""

    category: str
    owner: str | None = None

    @property
    def name(self) -> str:
        if self.owner is None:
            return self.category
        return self.owner if normalise(self.category) == SPEAKER else f"{self.owner}'s {self.category}"

    @property
    def key(self) -> str:
        return _subject_key(self.owner or "", self.category)

    def prefix(self, key: str) -> str:
        """What the topics of all the key's values start with."""
        return self.key + name_key(key)

    def topic(self, key: str, kind: Kind, value: Any) -> str:
        return self.prefix(key) + item_key(kind, value)


@lru_cache(maxsize=1024)
def _subject_key(owner: str, category: str) -> str:
    return digest(owner, normalise(category))


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    return digest(normalise(name))


def item_key(kind: Kind, value: Any) -> str:
    return _NO_ITEM if kind == "value" else digest(normalise(as_text(value)))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value, order="sorted").decode()


def key_prefix(topic: str) -> str:
    return topic[: 2 * KEY_LENGTH]


def with_subject(topic: str, subject: Subject) -> str:
    return subject.key + topic[KEY_LENGTH:]


def subjects(category: str, viewpoint: Viewpoint) -> list[Subject]:
    """What a caller can mean by `category`, the speaker's own first. The last is what a new fact gets."""
    place = viewpoint.place
    if place is None:
        return [Subject(category)]
    owner, _, rest = category.partition("'s ")
    owner = usual_handle(owner) if owner.partition(":")[0].strip() and ":" in owner else owner
    if place.group is None:
        return [Subject(rest or SPEAKER) if owner in viewpoint.handles else Subject(category)]
    if owner.startswith(f"{place.channel}:") and owner.partition(":")[2]:
        return [Subject(rest or SPEAKER, owner)]
    own = Subject(category, place.handle)
    return [own] if normalise(category) == SPEAKER else [own, Subject(category)]


def personal(topic: str, category: str) -> str:
    """The topic that a group's fact has in its speaker's own view."""
    return with_subject(topic, Subject(category))
