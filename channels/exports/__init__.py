"""Chat exports, read as messages."""

import re
from collections.abc import Iterator
from pathlib import Path

from channels.exports import lines, slack, telegram, whatsapp
from channels.exports.chats import Import
from channels.exports.files import File, listing
from factbus.errors import Invalid
from factbus.models import Message

__all__ = ["Import", "is_factbus_export", "read"]

KNOWN = "a WhatsApp chat, Telegram's result.json, a whole Slack export or JSON Lines of messages"


def read(path: Path, job: Import) -> Iterator[Message]:
    """The messages of an export. `Invalid` may come at any point: read to the end before using any."""
    with listing(path) as files:
        if slack.holds_export(files):
            yield from slack.read(files, job)
        else:
            yield from _read_file(_choose(files), job)
    job.check_person()


def is_factbus_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return "factbus_export" in lines.first_keys(file.read(65_536).decode("utf-8-sig", errors="replace"))


def _choose(files: list[File]) -> File:
    """The chat among the attachments of a folder or archive."""
    if len(files) == 1:
        return files[0]
    found = [file for file in files if file.path.name in ("result.json", "_chat.txt")]
    if not found:
        found = [file for file in files if file.path.suffix == ".txt" and whatsapp.is_chat(file.start())]
    if len(found) > 1:
        names = ", ".join(str(file.path) for file in found[:5])
        raise Invalid(f"it holds several chats ({names}); import them one by one")
    if not found:
        raise Invalid(_unknown(any(file.path.suffix == ".html" for file in files)))
    return found[0]


def _read_file(file: File, job: Import) -> Iterator[Message]:
    start = file.start().lstrip()
    if not start:
        raise Invalid("it is empty")
    if "\ufffd" in start[:2] and "\0" in start:
        raise Invalid("it is not UTF-8 text; save it as UTF-8")
    if start.startswith("{"):
        keys = lines.first_keys(start)
        one_per_line = keys and not keys & {"messages", "chats"}
        if one_per_line or file.path.suffix in (".jsonl", ".ndjson") or re.match(r'{\s*"channel"', start):
            return lines.read(file, job)
        return telegram.read(file, job)
    if whatsapp.is_chat(start):
        return whatsapp.read(file, job)
    raise Invalid(_unknown(start.lower().startswith("<!doctype html")))


def _unknown(html: bool) -> str:
    return "it is HTML; export the chat again as JSON" if html else f"it is not {KNOWN}"
