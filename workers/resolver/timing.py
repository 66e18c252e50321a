"""Corrects a new message's time where the channel's clock would give a wrong order."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from memory.audiences import chat_key
from memory.messages import FAST_CLOCK, StoredMessage, Times, no_later, said_at

SWAPPED_WITHIN = timedelta(minutes=10)
"""Two messages that arrive further apart than this have not merely overtaken each other."""

LIVE = timedelta(minutes=1)
SECOND = timedelta(seconds=1)
MICROSECOND = timedelta(microseconds=1)
NUDGE = 256 * MICROSECOND  # leaves room for more messages in between


def place_in_time(
    new: StoredMessage, times: Times | None, from_future: list[StoredMessage], now: datetime
) -> None:
    """Put a message in order among those of its chat that a fast clock dated, whichever arrived first.

    A future time is pulled back to the moment of arrival, which alone would order them by arrival.
    `from_future` holds the messages that this has happened to, and gains this one if it does.
    """
    message = new.message
    assert message
    stated = times.at if times else None
    if said_at(message) > now + SECOND:  # the gateway's clock is ahead of the database's
        stated, message.at = stated or message.at, no_later(said_at(message), now)
    if stated is None:
        return
    is_future, chat = stated > said_at(message), chat_key(message.place)
    known = [
        (one.future_at, said_at(one.message))
        for one in from_future
        if one.future_at and one.message and chat_key(one.message.place) == chat
    ]
    reach = FAST_CLOCK if is_future else LIVE
    if later := [
        (said, at) for said, at in known if stated < said <= stated + reach and at <= said_at(message)
    ]:
        next_said, next_at = min(later)
        earlier = [(next_at - at) / 2 for said, at in known if said <= stated and at < next_at]
        # Only just before it, so that both stay after whatever was written a moment earlier.
        gap = max(MICROSECOND, min([next_said - stated, NUDGE, *earlier]))
        message.at = (next_at - gap).astimezone(stated.tzinfo)
    elif is_future and (
        overtook := [at for said, at in known if stated - reach <= said < stated and at >= said_at(message)]
    ):
        # It was accepted before these, and has been held up on its way here.
        last = max(overtook)
        room = [(at - last) / 2 for said, at in known if said > stated and at > last]
        message.at = (last + max(MICROSECOND, min([NUDGE, *room]))).astimezone(stated.tzinfo)
    if stated > said_at(message):
        new.future_at = stated
        from_future.append(new)


def may_be_rounded(at: datetime, times: Times | None) -> bool:
    """Whether a live message has a time in whole seconds, and so may have been said up to a second later."""
    return times is not None and not at.microsecond and times.accepted_at - at < LIVE


def after_writes(
    at: datetime, accepted: datetime, writes: Iterable[datetime], marks: Iterable[datetime]
) -> datetime:
    """A rounded time, moved past the writes and watermarks of its second that came before the message did."""
    end = min(at + SECOND, accepted)
    # At an equal time a message already follows a tool's write, and other messages go by their ids.
    floors = [*writes, *(mark + MICROSECOND for mark in marks)]
    return max([at, *(floor.astimezone(at.tzinfo) for floor in floors if floor < end)])
