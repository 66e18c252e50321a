"""Telegram's Bot API."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from msgspec import Struct, field

from channels.payloads import build, each, require, unix_time
from factbus._wire import decode
from factbus.models import Message

QUOTES = {"blockquote", "expandable_blockquote"}


class User(Struct):
    id: int
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""


class Chat(Struct):
    id: int
    type: str = ""
    title: str = ""


class Entity(Struct):
    type: str
    offset: int
    length: int


class Post(Struct):
    message_id: int
    date: int
    chat: Chat
    author: User | None = field(name="from", default=None)
    sender_chat: Chat | None = None
    edit_date: int | None = None
    text: str = ""
    caption: str = ""
    entities: list[Entity] = []
    caption_entities: list[Entity] = []
    forward_origin: Any = None
    forward_date: Any = None
    via_bot: Any = None


class Deletion(Struct):
    chat: Chat
    message_ids: list[int]


class Update(Struct):
    update_id: int
    message: Post | None = None
    edited_message: Post | None = None
    channel_post: Post | None = None
    edited_channel_post: Post | None = None
    business_message: Post | None = None
    edited_business_message: Post | None = None
    deleted_business_messages: Deletion | None = None


KINDS = [kind for kind in Update.__struct_fields__ if kind != "update_id"]
"""The kinds of update that are read, as `allowed_updates` names them."""


def verify(secret: str, headers: Mapping[str, str]) -> None:
    require(headers.get("x-telegram-bot-api-secret-token"), secret, "X-Telegram-Bot-Api-Secret-Token")


def messages(body: bytes) -> list[Message]:
    return read_updates([decode(body, dict[str, Any])])


def read_updates(updates: list[dict[str, Any]]) -> list[Message]:
    return each(updates, Update, _read_update)


def _read_update(update: Update) -> list[Message]:
    # A business account numbers its messages apart from the bot's own chat with the same person.
    if gone := update.deleted_business_messages:
        return [
            message
            for number in gone.message_ids
            for message in build(
                channel="telegram", sender=str(gone.chat.id), id=f"business-{number}", deleted=True
            )
        ]
    edit = update.edited_message or update.edited_channel_post or update.edited_business_message
    post = edit or update.message or update.channel_post or update.business_message
    if post is None or post.forward_origin or post.forward_date or post.via_bot:
        return []
    speaker = _speaker(post)
    if speaker is None:
        return []
    prefix = "business-" if update.business_message or update.edited_business_message else ""
    edit_date = post.edit_date or (post.date if edit else None)
    # Times are whole seconds, so the update's number puts two quick edits in order.
    order = timedelta(microseconds=update.update_id % 1_000_000)
    return build(
        channel="telegram",
        # Telegram gives the id 0 to messages that it has not numbered yet.
        id=f"{prefix}{post.message_id}" if post.message_id else f"update-{update.update_id}",
        at=unix_time(post.date),
        edited_at=unix_time(edit_date) + order if edit_date else None,
        text=_own_words(post.text or post.caption, post.entities or post.caption_entities),
        **speaker,
    )


def _speaker(post: Post) -> dict[str, str] | None:
    """The fields of a message that say who spoke where; None for a bot."""
    chat, author = post.chat, post.author
    if post.sender_chat or author is None:  # A channel, or an anonymous admin.
        voice = post.sender_chat or chat
        return {"sender": str(voice.id), "sender_name": voice.title, "group": str(chat.id)}
    if author.is_bot:
        return None
    speaker = {"sender": str(author.id), "sender_name": f"{author.first_name} {author.last_name}"}
    if chat.type != "private":
        return speaker | {"group": str(chat.id)}
    if author.id != chat.id:  # A business account answering its customer.
        return {"sender": str(chat.id), "role": "assistant"}
    return speaker


def _own_words(text: str, entities: list[Entity]) -> str:
    """The text without its quotations; nothing for a command."""
    if any(entity.type == "bot_command" and entity.offset == 0 for entity in entities):
        return ""
    units = text.encode("utf-16-le")  # Telegram counts offsets in UTF-16.
    kept, start = [], 0
    for entity in entities:
        if entity.type in QUOTES and entity.offset >= start:
            kept.append(units[2 * start : 2 * entity.offset])
            start = entity.offset + max(entity.length, 0)
    return b"".join([*kept, units[2 * start :]]).decode("utf-16-le", errors="replace")
