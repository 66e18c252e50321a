"""The text file of WhatsApp's "Export chat", from Android or iOS."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import lru_cache

from channels.exports.chats import Chat, Import, Numbering, fingerprint
from channels.exports.files import File
from channels.exports.whatsapp_dates import ORDERS, Stamp, parse_stamp, read_dates
from channels.exports.whatsapp_words import (
    LEFT_TO_RIGHT,
    RIGHT_TO_LEFT,
    is_event,
    shows_group,
    typed,
    unmarked,
)
from channels.payloads import build
from factbus.errors import Invalid, TooLarge
from factbus.models import MAX_TEXT, Message

MAX_PREAMBLE = 20
"""Lines that may come before the first entry, as in an export that was cut or given a title."""

_HEADER = re.compile(
    r"(?P<lead>[\s\u200e\u200f\ufeff]{0,4})(?:\[(?P<ios>[^\]]{9,60})\]|(?P<android>.{9,60}?)\s[-–])\s"
)
_NAME = re.compile(r"(.{1,120}?):(?:\s|$)")
_SIGNED = re.compile(r"([^\u200e\u200f]{1,120}): [\u200e\u200f](?!<)")
_PHONE = re.compile(r"\+[\d ()\u2010-\u2015-]{7,}")


@dataclass(slots=True)
class ChatLine:
    """A dated line and the lines that continue it."""

    line: int
    date: str
    time: time
    ios: bool
    lead: str
    name: str | None
    lines: list[str]


def is_chat(start: str) -> bool:
    lines = [line for line in start.splitlines() if line.strip()]
    return any(_header(line) for line in lines[: MAX_PREAMBLE + 1])


def read(file: File, job: Import) -> Iterator[Message]:
    lines: dict[str, int] = {}
    speakers: dict[str, str] = {}
    mark, group = LEFT_TO_RIGHT, False
    for entry in _entries(file, job):
        if RIGHT_TO_LEFT in entry.lead or (not lines and entry.lines[0].startswith(RIGHT_TO_LEFT)):
            mark = RIGHT_TO_LEFT
        # iOS signs its first notice with the chat's name, so a group of two still shows three names.
        later_notice = lines and entry.ios and entry.lines[0].startswith(mark) and mark not in entry.lead
        if entry.name and not later_notice:
            speakers[_sender(entry.name)] = entry.name
        group = group or (entry.name is None and shows_group(entry.lines[0]))
        lines.setdefault(entry.date, entry.line)
    if not lines:
        raise Invalid("no line starts with a date and a time that can be read")
    order, days = read_dates(lines, job.date_order)
    job.note(f"Dates are read as {ORDERS[order]}.")
    chat = Chat(
        fingerprint(_messages(file, job, days, mark)), speakers, direct=len(speakers) <= 2 and not group
    )
    yield from job.place(chat, _messages(file, job, days, mark))


def _messages(file: File, job: Import, days: dict[str, date], mark: str) -> Iterator[Message]:
    numbering = Numbering()
    latest = 0.0
    for entry in _entries(file, job):
        if entry.name is None:
            continue
        clock = datetime.combine(days[entry.date], entry.time)
        text = typed("\n".join(entry.lines), mark if entry.ios else None, mark in entry.lead)
        # Placeholders are numbered too: a message deleted later leaves one, and must not shift the rest.
        key = numbering.next(clock, text)
        at = job.local_time(clock)
        if at.timestamp() < latest - 600:  # The hour that repeats when summer time ends.
            at = job.local_time(clock.replace(fold=1))
        latest = at.timestamp()
        try:
            yield from build(
                channel="whatsapp",
                sender=_sender(entry.name),
                sender_name=entry.name,
                id=key,
                at=at,
                text=text,
            )
        except Invalid as error:
            raise Invalid(f"line {entry.line}: {error}") from None


def _entries(file: File, job: Import) -> Iterator[ChatLine]:
    entry, style, size, title = None, None, 0, None
    for number, line in file.lines():
        line = line.replace("\0", "\ufffd")
        header, stamp = _header(line) or (None, None)
        # A dated line in another style than the first was pasted or typed into a message.
        if header and stamp and style in (None, (bool(header["ios"]), stamp.style)):
            rest = line[header.end() :]
            if entry is None and header["ios"] and not header["lead"] and (signed := _SIGNED.match(rest)):
                title = signed[1]
            name, body = _split(rest, title)
            if stamp.time is not None:
                if entry:
                    yield entry
                style, size = (bool(header["ios"]), stamp.style), len(body)
                entry = ChatLine(number, stamp.date, stamp.time, style[0], header["lead"], name, [body])
                continue
            if name:
                raise Invalid(f"line {number}: the time in {header[0].strip()!r} cannot be read")
        if entry is None:
            job.note("The text before the first dated line is left out.")
        elif (size := size + len(line) + 1) > 2 * MAX_TEXT:
            raise TooLarge(f"the message at line {entry.line} is longer than WhatsApp allows")
        else:
            entry.lines.append(line)
    if entry:
        yield entry


def _header(line: str) -> tuple[re.Match[str], Stamp] | None:
    header = _HEADER.match(line + " " if len(line) < 70 else line)
    stamp = _stamp(header["ios"] or header["android"]) if header else None
    return (header, stamp) if header and stamp else None


@lru_cache(256)
def _stamp(text: str) -> Stamp | None:
    return parse_stamp(_tidy(text))


def _split(text: str, title: str | None) -> tuple[str | None, str]:
    """The speaker, or None for a system line, and the first line of what was said.

    `title` is the chat's name, which signs notices on iOS and may itself hold a colon.
    """
    if title and text.startswith(f"{title}: "):
        return _name(title), text[len(title) + 2 :]
    found = _NAME.match(text)
    if not found or is_event(text, found.end(1)):
        return None, text
    return _name(found[1]), text[found.end() :]


@lru_cache(1024)
def _name(written: str) -> str | None:
    return _tidy(written).removeprefix("~").strip() or None


def _sender(name: str) -> str:
    """Someone who is not a contact is shown by number, which the Cloud API gives as bare digits."""
    return re.sub(r"\D", "", name) if _PHONE.fullmatch(name) else name


def _tidy(text: str) -> str:
    return " ".join(unmarked(text).split())
