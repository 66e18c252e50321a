"""What each audience sees, and what they must be told when it changes.

Every audience has a view, with a row for each of its slots. A person's view also has a row for
each group slot whose current claim is theirs, and of the rows on one topic only the newest is shown.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from factbus.models import UpdateKind
from memory.audiences import SPACE, group_key, handle_key, person_key
from memory.changes import Log, blank
from memory.fold import State, alike
from memory.slots import Slot, Subject, personal, with_subject


class Position(NamedTuple):
    audience: str
    topic: str


class Row(Struct):
    audience: str
    topic: str
    state: State
    live: bool  # it held when last resolved; once it has expired, the sweep has yet to say so
    shown: bool
    seq: int

    @property
    def slot(self) -> Slot:
        """The slot that this row shows, which for a person's row may be a group's."""
        fact = self.state.fact
        if self.own or fact.channel is None or fact.group is None:
            return Slot(self.audience, self.topic)
        subject = Subject(fact.bare_category, fact.about)
        return Slot(group_key(fact.channel, fact.group), with_subject(self.topic, subject))

    @property
    def own(self) -> bool:
        return self.state.fact.audience != "group" or self.audience.startswith("g")


def placed(slot: Slot, state: State | None, persons: Mapping[str, list[str]]) -> dict[Position, State]:
    """A slot's rows. `persons` gives all the handles of each of its speakers."""
    if state is None:
        return {}
    rows = {Position(*slot): state}
    if state.fact.audience == "group":
        topic = personal(slot.topic, state.fact.bare_category)
        for speaker in state.speakers:
            if state.fact.about in (None, speaker):
                # The first speaker's words are in it. Naming all the others in each row would be quadratic.
                theirs = replace(state, speakers=[*dict.fromkeys([state.speakers[0], speaker])])
                rows[Position(person_key(persons[speaker]), topic)] = theirs
    return rows


def newest(states: Iterable[State], at: datetime) -> State | None:
    """Of a person's and their groups' slots on one topic, the one that counts at that time."""
    winner = None
    for state in sorted(states, key=lambda state: (state.fact.at, state.last_order)):
        if state.holds(at) or (state.empty and winner and _takes_back(state, winner)):
            winner = state
    return winner


def _takes_back(retraction: State, other: State) -> bool:
    """Whether it names the other's value, or ends a value that had replaced it."""
    replaced = retraction.held_at is not None and retraction.held_at >= other.fact.at
    return replaced or alike(retraction.fact.value, other.fact.value)


def origins(state: State) -> list[str]:
    """The keys of who said it, where, and in answer to whom."""
    return [handle_key(handle) for handle in state.speakers] + state.origin_keys


def erasure_keys(state: State) -> list[str]:
    """The keys whose erasure covers a copy of this fact, which names every handle of its person."""
    return list({*origins(state), *map(handle_key, state.fact.handles or ())})


class _News(NamedTuple):
    state: State
    recipients: list[str]
    rows: list[Row]


class Views:
    """The rows that a transaction has read, and its edits to them."""

    def __init__(self) -> None:
        self.rows: dict[Position, dict[str, Row]] = {}
        # By position and slot id: the row as stored, for each one that has changed since.
        self.stored: dict[tuple[Position, str], Row | None] = {}
        self._edits: dict[Position, dict[str, State | None]] = defaultdict(dict)

    def put(self, position: Position, slot_id: str, state: State | None) -> None:
        self._edits[position][slot_id] = state

    def announce(self, log: Log, now: datetime, removed_from: Container[str] = ()) -> None:
        """Apply the edits, and log one change for each thing that some recipient must hear.

        `removed_from` holds the ids of slots that words were removed from. Their changes tell no old words.
        """
        news: dict[tuple[UpdateKind, str], _News] = {}
        for position, edits in self._edits.items():
            for slot_id, old, new in self._apply(position, edits, now):
                row = new or old
                assert row is not None
                heard = [(position.audience, old and old.shown, new and new.shown)]
                if row.own:
                    heard.append((SPACE, old and old.live, new and new.live))
                for audience, saw, sees in heard:
                    if told := _difference(old if saw else None, new, bool(sees), slot_id in removed_from):
                        item = news.setdefault((told[0], slot_id), _News(told[1], [], []))
                        item.recipients.append(audience)
                        if new and audience == SPACE:
                            item.rows.append(new)
        self._edits.clear()
        # Removals first, so that nobody holds two values of one thing even for a moment.
        for (kind, slot_id), item in sorted(news.items(), key=lambda pair: pair[0][0] in ("fact", "amended")):
            state = item.state
            if slot_id in removed_from and kind != "fact":
                seq = log.add(kind, item.recipients, fact=blank(state.fact))
            else:
                seq = log.add(
                    kind,
                    item.recipients,
                    erasure_keys=erasure_keys(state),
                    state=state,
                )
            for row in item.rows:
                row.seq = seq

    def _apply(
        self, position: Position, edits: dict[str, State | None], now: datetime
    ) -> Iterable[tuple[str, Row | None, Row | None]]:
        rows = self.rows[position]
        states = {slot_id: row.state for slot_id, row in rows.items()} | edits
        present = [state for state in states.values() if state]
        winner = present[0] if len(present) == 1 else newest(present, now)
        for slot_id, state in states.items():
            old, new = rows.pop(slot_id, None), None
            if state:
                live = state.holds(now)
                new = rows[slot_id] = Row(
                    *position, state, live, live and state is winner, old.seq if old else 0
                )
            if old != new or slot_id in edits:
                self.stored.setdefault((position, slot_id), old)
                if old or new:
                    yield slot_id, old, new


def _difference(
    seen: Row | None, new: Row | None, sees: bool, blanked: bool
) -> tuple[UpdateKind, State] | None:
    if new is None or not sees:
        if seen is None:
            return None
        lapsed = new is not None and not new.live and not new.state.empty
        return "expired" if lapsed else "retracted", seen.state
    # A blanked change reads as a retraction, so what remains in its slot is told afresh.
    if seen is None or blanked or _identity(seen) != _identity(new):
        return "fact", new.state
    if _details(seen.state) != _details(new.state):
        return "amended", new.state
    return None


def _details(state: State) -> tuple[object, ...]:
    return state.fact, state.sessions, state.periods, state.standing


def _identity(row: Row) -> tuple[str, list[str] | None]:
    """A subscriber that passes facts on needs to hear when a link changes whose they are."""
    return row.state.fact.id, row.state.fact.handles
