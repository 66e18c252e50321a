"""Who may see what, and the keys that say so.

Keys are digests: they have a fixed size, and can outlive an erasure without naming anyone.
"""

from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from factbus.models import Audience, Place

KEY_LENGTH = 24

FLEET = "fleet"
# Two recipients of changes that are no audience:
SPACE = "space"  # feeds of the whole space
EVERYONE = "everyone"  # every feed and cache


def digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(), digest_size=KEY_LENGTH // 2).hexdigest()


@lru_cache(maxsize=4096)
def handle_key(handle: str) -> str:
    return "p" + digest(handle)


@lru_cache(maxsize=4096)
def group_key(channel: str, group: str) -> str:
    return "g" + digest(channel, group)


def agent_key(agent: str) -> str:
    return "a" + digest(agent)


def turns_key(key: str) -> str:
    """Where the change log says that a speaker, a group or `EVERYONE` has new or changed turns."""
    return "m" + key


def token_key(token_id: str) -> str:
    return "t" + token_id


def chat_key(place: Place) -> str:
    return group_key(place.channel, place.group) if place.group else handle_key(place.handle)


def place_keys(place: Place | None) -> tuple[str | None, str | None]:
    """The keys of the speaker and of the chat."""
    return (handle_key(place.handle), chat_key(place)) if place else (None, None)


def origin_keys(place: Place | None) -> list[str]:
    """The keys whose erasure covers what is said at this place."""
    return [SPACE, handle_key(place.handle), chat_key(place)] if place else [SPACE]


def person_key(handles: list[str]) -> str:
    """A person is keyed by their first handle, so an unlinked handle needs no row anywhere."""
    return handle_key(min(handles))


def audience_of(place: Place | None, *, shared: bool = False) -> Audience:
    if place is None or shared:
        return "fleet"
    return "group" if place.group else "person"


class Viewpoint(NamedTuple):
    """A place, with all the handles of the person speaking there."""

    place: Place | None
    handles: list[str]

    @property
    def audience(self) -> str:
        """The key of the audience that a write from here goes to."""
        if self.place is None:
            return FLEET
        return chat_key(self.place) if self.place.group else person_key(self.handles)

    @property
    def audiences(self) -> list[str]:
        """The keys of the audiences whose facts can be read from here, the preferred one first."""
        return [self.audience, FLEET] if self.place else [FLEET]

    @property
    def homes(self) -> list[str]:
        """The keys that this audience's claims are filed under. A person has one for each handle."""
        if self.place is None or self.place.group:
            return [self.audience]
        return [handle_key(handle) for handle in self.handles]


NOWHERE = Viewpoint(None, [])
