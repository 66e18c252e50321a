"""What is said and written in a fault run, and the right answer. It shares no logic with the product.

Every statement has a value of its own. So a value names its origin, a lost one is missing from the
claims, a doubled one is there twice, and a fact's version is the count of its slot's statements.
So has every turn that makes no fact.
"""

import random
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from factbus.models import Place
from memory.drafts import Draft

SPACES = ("north", "south", "west")
CHANNELS = ("slack", "whatsapp", "telegram")
KEYS = ("colour", "city", "team", "editor", "drink", "sport")
GROUP_SIZE = 4
FAST, SLOW = Place("whatsapp", "u1"), Place("telegram", "u2")  # senders with wrong clocks, and linked handles
MOST_FAST = 100  # messages in a space; the order of only so many future ones is kept
AGE = timedelta(days=30)

VALUE = re.compile(r"item\d+")
_SAID = re.compile(r"(My|The project) (\w+) (is|include) (item\d+)")


def drafts(text):
    """The model double's reading of a message."""
    return [
        Draft(
            "user" if whose == "My" else "project",
            key,
            value,
            text,
            kind="value" if verb == "is" else "member",
            own=whose == "My",
        )
        for whose, key, verb, value in _SAID.findall(text)
    ]


class Statement(NamedTuple):
    space: str
    place: Place | None
    category: str
    key: str
    value: str
    at: datetime | None  # a tool's write gets its time from the reply
    member: bool = False
    role: str | None = None  # for a turn that makes no fact

    @property
    def topic(self):
        return self.category, self.key, self.value if self.member else ""

    @property
    def text(self):
        if self.role:
            return f"It was {self.value}"  # with no other keyword, so that it repeats no other turn
        whose = "My" if self.category == "user" else "The project"
        return f"{whose} {self.key} {'include' if self.member else 'is'} {self.value}"


class Delivery(NamedTuple):
    space: str
    message: dict
    original: int  # the same for all the copies and revisions of one message


class World:
    def __init__(self, seed, people):
        self._random = random.Random(seed)
        # The same names in every space, so that a key that forgot its space would show.
        self.persons = [[Place(channel, f"u{n}") for channel in CHANNELS[: 1 + n % 3]] for n in range(people)]
        self.groups = [
            [Place("slack", f"u{n}", f"g{first}") for n in range(first, first + GROUP_SIZE)]
            for first in range(0, people - GROUP_SIZE + 1, GROUP_SIZE - 1)
        ]
        linked = [person for person in self.persons if len(person) > 1]
        self.linked_first, self.linked_later = linked[::2], linked[1::2]
        self._person_of = {place.handle: person[0].handle for person in self.persons for place in person}

        self.origins = {}  # value -> Statement, also for those that were edited away
        self.standing = {}  # value -> Statement
        self.turns = {}  # value -> Statement, for those that make no fact
        self.removed = {}  # value -> Statement, for those that were deleted or edited away
        self.repeated = []  # those of them that the assistant repeated
        self.fast = Counter()  # space -> messages dated in the future
        self.statuses = {}  # original -> what its receipt must end as
        self.receipts = defaultdict(set)  # original -> (space, id), as acknowledged
        self.counters = {}  # (space, key) -> acknowledged increments
        self.letters = defaultdict(list)  # space -> acknowledged sends
        self.restores = 0

    def deliveries(self, count, copied):
        """`count` messages, in the order of arrival. With `copied`, some are redelivered, edited or deleted."""
        chance, now = self._random.random, datetime.now(UTC)
        timed, asked = [], None
        for n in range(len(self.statuses), len(self.statuses) + count):
            space, place = asked[:2] if asked else (self._random.choice(SPACES), self._place())
            at = self._clock(space, place, now) + timedelta(seconds=n)
            first = {"channel": place.channel, "sender": place.sender, "group": place.group, "at": at}
            if asked:
                first["at"] = asked.at + timedelta(seconds=0.5)
                copies, asked = self._echo(n, first, asked), None
            else:
                copies = self._revisions(n, first, space, place, chance() if copied else chance() * 0.8)
                asked = self._to_repeat(copies)
            if copied and "id" in copies[0] and chance() < 0.1:
                copies.append(self._random.choice(copies))
            for copy in copies:
                late = chance() * count / 5 if chance() < 0.2 else chance() * 30
                timed.append((n + late, Delivery(space, copy, n)))
        return [delivery for _, delivery in sorted(timed, key=lambda pair: pair[0])]

    def writes(self, count):
        """Statements to make by tool. Their keys are few, so that they contend."""
        return [
            self._statement(
                self._random.choice(SPACES),
                self._place() if self._random.random() < 0.5 else None,
                "ticket",
                f"state {self._random.randrange(20)}",
                None,
            )
            for _ in range(count)
        ]

    def places(self):
        """One place for each audience."""
        return [None, *(group[0] for group in self.groups), *(person[-1] for person in self.persons)]

    def next_door(self, said):
        """The spaces and places that a leak of this would reach first."""
        handle = Place(said.place.channel, said.place.sender)
        theirs = [place for group in self.groups for place in group if place.sender == handle.sender]
        others = [(said.space, place) for place in (handle, *theirs) if place != said.place]
        return [(SPACES[SPACES.index(said.space) - 1], said.place), *others]

    def reloads(self, place):
        """How often a subscriber there may be told to reload."""
        return any(place in person for person in self.linked_later) + self.restores

    def audience(self, place):
        if place is None:
            return "fleet"
        return f"group {place.group}" if place.group else self._person_of[place.handle]

    def may_see(self, space, place, value):
        """Whether a reader at `place` may ever be told this value."""
        origin = self.origins[value]
        if origin.space != space or origin.place is None:
            return origin.space == space
        # A person's direct chats know their own words in groups, but not what the assistant said there.
        if place is None or place.group or origin.role == "assistant":
            return self.audience(origin.place) == self.audience(place)
        return self._person_of[origin.place.handle] == self._person_of[place.handle]

    def current(self, space):
        """Each slot's newest statement, with its version."""
        slots = defaultdict(list)
        for said in self.standing.values():
            if said.space == space:
                in_group = said.place and said.place.group
                owner = said.place.handle if in_group and said.category == "user" else None
                slots[self.audience(said.place), owner, said.topic].append(said)
        return [(max(all_said, key=lambda said: said.at), len(all_said)) for all_said in slots.values()]

    def view(self, space, place=None, scope=None):
        """The key, value and version of each fact that must be seen from there."""
        seen = [pair for pair in self.current(space) if scope or self.may_see(space, place, pair[0].value)]
        if place and not place.group:
            oldest_first = sorted(seen, key=lambda pair: pair[0].at)
            seen = {(bool(said.place), said.topic): (said, n) for said, n in oldest_first}.values()
        counters = [(key, n, n) for (its, key), n in self.counters.items() if its == space and n]
        return {*counters, *((said.key, said.value, version) for said, version in seen)}

    def _revisions(self, n, first, space, place, kind):
        if kind < 0.1:
            self.statuses[n] = "noise"
            return [first | {"id": f"m{n}", "text": "lol"}]
        role = self._random.choices([None, "user", "assistant"], [8, 1, 1])[0]
        said = self._remark(space, place, first["at"], role)
        # Without an id, only the client's idempotency key keeps a retry from doubling it.
        first |= {"role": role or "user"} | ({} if kind < 0.2 else {"id": f"m{n}"})
        copies = [first | {"text": said.text}]
        if kind > 0.9:
            self.removed[said.value], said = said, self._remark(space, place, first["at"], role)
            copies.append(first | {"text": said.text, "edited_at": first["at"] + timedelta(minutes=1)})
        if 0.87 < kind < 0.92:
            self.statuses[n], self.removed[said.value] = "no_facts", said
            return [*copies, first | {"deleted": True}]
        self.statuses[n] = "no_facts" if role else "stored"
        (self.turns if role else self.standing)[said.value] = said
        return copies

    def _to_repeat(self, copies):
        """The assistant repeats half of the statements that will be edited or deleted."""
        if len(copies) > 1 and copies[0]["role"] == "user" and self._random.random() < 0.5:
            return self.origins[VALUE.search(copies[0]["text"])[0]]
        return None

    def _echo(self, n, first, said):
        self.statuses[n] = "no_facts"
        self.repeated.append(said)
        return [first | {"id": f"m{n}", "role": "assistant", "text": f"Noted: {said.value}"}]

    def _clock(self, space, place, now):
        """What the sender's clock read when the talk began. A fast one has its times pulled back on arrival."""
        if place == FAST and self.fast[space] < MOST_FAST:
            self.fast[space] += 1
            return now + timedelta(minutes=20)
        return now - AGE - timedelta(seconds=90.5 * (place == SLOW))

    def _remark(self, space, place, at, role):
        if role:
            return self._statement(space, place, "", "", at, role=role)
        kind = self._random.random()
        if kind < 0.03:
            return self._statement(space, place, "user", "hobbies", at, member=True)
        return self._statement(
            space, place, "project" if kind < 0.25 else "user", self._random.choice(KEYS), at
        )

    def _statement(self, space, place, category, key, at, member=False, role=None):
        value = f"item{len(self.origins)}"
        said = self.origins[value] = Statement(space, place, category, key, value, at, member, role)
        return said

    def _place(self):
        return self._random.choice(
            self._random.choice(self.groups if self._random.random() < 0.4 else self.persons)
        )
