"""Slack's Events API."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from channels.payloads import build, each, require, sign, unix_time
from factbus._wire import decode
from factbus.errors import Invalid, Unauthorized
from factbus.models import Message

MAX_SKEW = 300
SLACKBOT = "USLACKBOT"
SPOKEN = {None, "file_share", "me_message", "thread_broadcast", "reply_broadcast"}
"""The subtypes that a person writes; the rest are joins, topic changes and the like."""

_QUOTE = re.compile(r"^(?:&gt;&gt;&gt;(?s:.*)|&gt;.*\n?)", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<!\S)([*_])([^\s*_][^*_\n]*)(?<!\s)\1(?!\w)")
_TAG = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_ADDRESSEE = re.compile(r"\s*<@(\w+)(?:\|[^<>]*)?>[\s,:]*")


class Edit(Struct):
    ts: str | None = None


class Profile(Struct):
    real_name: str | None = None


class Post(Struct):
    """A message as Slack writes it, in events and exports alike."""

    type: str = "message"
    subtype: str | None = None
    ts: str | None = None
    user: str | None = None
    bot_id: str | None = None
    text: str | None = None
    edited: Edit | None = None
    user_profile: Profile | None = None

    @property
    def by_person(self) -> bool:
        return bool(self.user) and self.user != SLACKBOT and not self.bot_id and self.subtype in SPOKEN


class Event(Post):
    channel: Any = None
    channel_type: str | None = None
    message: Post | None = None
    previous_message: Post | None = None
    deleted_ts: str | None = None


class Authorization(Struct):
    user_id: str | None = None
    is_bot: bool = False


class Envelope(Struct):
    type: str = ""
    challenge: str = ""
    event: Any = None
    authorizations: list[Authorization] | None = None


def verify(secret: str, headers: Mapping[str, str], body: bytes, now: float) -> None:
    stamp = headers.get("x-slack-request-timestamp", "")
    if not re.fullmatch(r"[0-9]{1,12}", stamp) or abs(now - int(stamp)) > MAX_SKEW:
        raise Unauthorized("`X-Slack-Request-Timestamp` is missing or more than five minutes off")
    expected = "v0=" + sign(secret, f"v0:{stamp}:".encode() + body)
    require(headers.get("x-slack-signature"), expected, "X-Slack-Signature")


def challenge(body: bytes) -> str | None:
    """What to answer, if this request is Slack's handshake."""
    envelope = decode(body, Envelope)
    return envelope.challenge if envelope.type == "url_verification" else None


def messages(body: bytes) -> list[Message]:
    envelope = decode(body, Envelope)
    if envelope.type in ("message", "app_mention", "events_api"):
        raise Invalid("this is a bare event or a Socket Mode frame; send the `event_callback` envelope")
    if envelope.type != "event_callback":
        return []
    bots = {seat.user_id for seat in envelope.authorizations or [] if seat.is_bot and seat.user_id}
    return each([envelope.event], Event, lambda event: _read_event(event, bots))


def _read_event(event: Event, bots: set[str]) -> list[Message]:
    if event.type not in ("message", "app_mention") or not event.channel:
        return []
    group = None if event.channel_type in ("im", "app_home") else event.channel
    old, new = event.previous_message or Post(), event.message or Post()
    # A deleted message that has replies is changed into a tombstone.
    if event.subtype == "message_deleted" or new.subtype == "tombstone":
        if event.previous_message and not old.by_person:
            return []
        # A group's message is found by its id alone, so there the author may go unnamed.
        sender = old.user or (SLACKBOT if group else event.user)
        key = event.deleted_ts or old.ts or new.ts
        return build(channel="slack", sender=sender, group=group, id=key, deleted=True)
    if event.subtype != "message_changed":
        return read_post(event, group, bots, {})
    if new.text == old.text:  # A link preview or a reply count changed.
        return []
    # The event's time is finer than `edited.ts`, so it tells two quick edits apart.
    new.ts, new.edited = new.ts or old.ts, Edit(event.ts)
    return read_post(new, group, bots, {})


def read_post(post: Post, group: str | None, bots: set[str], names: Mapping[str, str]) -> list[Message]:
    if not post.by_person or post.user in bots:
        return []
    text = post.text or ""
    if (addressee := _ADDRESSEE.match(text)) and addressee[1] in bots:
        text = text[addressee.end() :]
    return build(
        channel="slack",
        sender=post.user,
        group=group,
        id=post.ts,
        at=unix_time(post.ts or ""),
        edited_at=unix_time(post.edited.ts) if post.edited and post.edited.ts else None,
        text=plain(text, names),
        sender_name=post.user_profile.real_name if post.user_profile else names.get(post.user or ""),
    )


def plain(text: str, names: Mapping[str, str]) -> str:
    """The sender's own words, without Slack's markup and without quoted lines."""
    text = _EMPHASIS.sub(r"\2", _QUOTE.sub("", text))
    text = _TAG.sub(lambda tag: _spell(tag[1], tag[2], names), text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _spell(target: str, label: str | None, names: Mapping[str, str]) -> str:
    sigil, name = target[0], target[1:]
    if sigil in "@#":
        return sigil + (names.get(name) or label or name)
    if sigil == "!":
        return label or f"@{name}"
    address = target.removeprefix("mailto:").removeprefix("tel:")
    if label and (target.startswith("tel:") or address.endswith(label)):
        return label
    return f"{label} ({address})" if label else address
