"""WhatsApp's Cloud API."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct, field

from channels.payloads import build, each, require, sign, unix_time
from factbus import _wire as wire
from factbus._wire import decode
from factbus.errors import Invalid
from factbus.models import Message


class Words(Struct):
    body: str = ""
    caption: str | None = None


class Origin(Struct):
    forwarded: bool = False
    frequently_forwarded: bool = False


class Content(Struct, kw_only=True):
    context: Origin | None = None
    text: Words | None = None
    image: Words | None = None
    video: Words | None = None
    document: Words | None = None

    @property
    def own_words(self) -> str:
        if self.context and (self.context.forwarded or self.context.frequently_forwarded):
            return ""
        words = self.text or self.image or self.video or self.document or Words()
        return words.caption or words.body


class Revision(Struct):
    original_message_id: str
    message: Content = field(default_factory=Content)


class Post(Content, kw_only=True):
    id: str
    timestamp: float
    phone: str | None = field(name="from", default=None)
    from_user_id: str | None = None
    group_id: str | None = None
    edit: Revision | None = None
    revoke: Revision | None = None


class Profile(Struct):
    name: str | None = None


class Contact(Struct):
    wa_id: str | None = None
    user_id: str | None = None
    profile: Profile | None = None


class Value(Struct):
    contacts: list[Contact] = []
    messages: list[Any] = []


class Change(Struct):
    field: str
    value: Any


class AccountChanges(Struct):
    changes: list[Any] = []


class Envelope(Struct):
    entry: list[Any] = []


def verify(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    require(headers.get("x-hub-signature-256"), "sha256=" + sign(secret, body), "X-Hub-Signature-256")


def challenge(verify_token: str, query: Mapping[str, str]) -> str:
    """What to answer to Meta's handshake."""
    require(query.get("hub.verify_token"), verify_token, "hub.verify_token")
    if query.get("hub.mode") != "subscribe" or "hub.challenge" not in query:
        raise Invalid("the handshake needs `hub.mode=subscribe` and `hub.challenge`")
    return query["hub.challenge"]


def messages(body: bytes) -> list[Message]:
    entries = decode(body, Envelope).entry
    return each(entries, AccountChanges, lambda entry: each(entry.changes, Change, _read_change))


def _read_change(change: Change) -> list[Message]:
    if change.field != "messages":
        return []
    value = wire.convert(change.value, Value)
    contacts = {key: one for one in value.contacts for key in (one.wa_id, one.user_id) if key}
    # A contact's `wa_id` can differ from the number in `from`, but a lone pair belongs together.
    lone = value.contacts[0] if len(value.contacts) == len(value.messages) == 1 else Contact()
    return each(
        value.messages,
        Post,
        lambda post: _read_post(post, contacts.get(post.from_user_id or post.phone or "", lone)),
    )


def _read_post(post: Post, contact: Contact) -> list[Message]:
    fields: dict[str, Any] = {
        "channel": "whatsapp",
        # The phone number goes missing once a person takes a username; the user id stays.
        "sender": post.from_user_id or contact.user_id or post.phone or contact.wa_id,
        "sender_name": contact.profile.name if contact.profile else None,
        "group": post.group_id,
    }
    if post.revoke:
        return build(**fields, id=post.revoke.original_message_id, deleted=True)
    at = unix_time(post.timestamp)
    if edit := post.edit:
        return build(**fields, id=edit.original_message_id, at=at, edited_at=at, text=edit.message.own_words)
    return build(**fields, id=post.id, at=at, text=post.own_words)
