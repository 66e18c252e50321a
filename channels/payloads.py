"""What reading every platform's payloads has in common."""

import hashlib
import hmac
import logging
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar

from factbus import _wire as wire
from factbus.errors import Invalid, Unauthorized
from factbus.models import MAX_TEXT, Message

T = TypeVar("T")

MAX_NAME = 256

log = logging.getLogger(__name__)


def sign(secret: str, content: bytes) -> str:
    return hmac.new(secret.encode(), content, hashlib.sha256).hexdigest()


def require(given: str | None, expected: str, name: str) -> None:
    """Compare in constant time, as bytes because a header may hold anything."""
    if not hmac.compare_digest((given or "").encode(errors="replace"), expected.encode()):
        raise Unauthorized(f"`{name}` is missing or does not match the secret")


def unix_time(seconds: str | float) -> datetime:
    try:
        return datetime.fromtimestamp(float(seconds), UTC)
    except (ValueError, OverflowError, OSError):
        raise Invalid("a time is not a Unix timestamp") from None


def build(*, text: str = "", sender_name: str | None = None, **fields: Any) -> list[Message]:
    """A message that the gateway will accept, or none if it has no words.

    An edit that leaves no words takes back what the original said.
    """
    if text := text.strip()[:MAX_TEXT]:
        fields |= {"text": text, "sender_name": (sender_name or "").strip()[:MAX_NAME] or None}
    elif fields.get("edited_at") or fields.get("deleted"):
        fields["deleted"] = True
    else:
        return []
    return [check_times(wire.convert(fields, Message))]


def check_times(message: Message) -> Message:
    wire.check_time(message.at, "at")
    wire.check_time(message.edited_at, "edited_at")
    return message


def each(items: Iterable[Any], shape: type[T], read: Callable[[T], list[Message]]) -> list[Message]:
    """Read a payload's items, leaving out odd ones: refusing would only bring the same payload again."""
    messages = []
    for item in items:
        try:
            messages += read(wire.convert(item, shape, strict=False))
        except Invalid as error:
            log.warning("skipped an unreadable item of a chat platform's payload: %s", error)
    return messages
