"""The commands that bring messages in: import and telegram."""

import argparse
import os
import re
import sys
from collections.abc import Iterable
from datetime import tzinfo
from pathlib import Path
from typing import IO

import msgspec

from cli.common import Commands, command, connect, show, with_json
from factbus.errors import Invalid, TooLarge
from factbus.models import Message
from memory.handles import usual_place
from memory.zones import has_zone, read_zone

TELEGRAM_API = "https://api.telegram.org"


class Checked(msgspec.Struct):
    """What a whole export turned out to hold."""

    messages: int = 0
    needs_order: bool = False  # its batches must not overtake each other
    people: set[str] = set()
    groups: set[str] = set()


def register(commands: Commands) -> None:
    parser = with_json(command(commands, "import", run))
    parser.add_argument("file", type=Path, help="from WhatsApp, Telegram, Slack or Factbus, or JSON Lines")
    parser.add_argument("--dry-run", action="store_true", help="print the messages as JSON Lines instead")
    parser.add_argument("--person", metavar="NAME", help="whose facts a direct chat becomes")
    parser.add_argument("--sender", metavar="ID", type=_id, help="that person's id on the live channel")
    parser.add_argument("--group", metavar="ID", type=_id, help="keep the chat in this group")
    parser.add_argument("--date-order", choices=["dmy", "mdy", "ymd"], help="where the dates do not show it")
    parser.add_argument(
        "--timezone", metavar="ZONE", type=_zone, help="where the speakers were, if the export does not say"
    )
    command(commands, "telegram", telegram)


def run(arguments: argparse.Namespace) -> int:
    """publish a chat export, or load a Factbus export"""
    import tempfile

    from channels import exports

    if arguments.sender and not arguments.person:
        raise Invalid("--sender is the id of --person, so give that too")
    if exports.is_factbus_export(arguments.file):
        return _load(arguments)
    job = exports.Import(
        arguments.person, arguments.sender, arguments.group, arguments.date_order, arguments.timezone
    )
    # Set aside on disk, so that a file refused at its last line has published nothing.
    with tempfile.TemporaryFile() as spool:
        try:
            checked = _check(exports.read(arguments.file, job), arguments.timezone, spool)
        except (Invalid, TooLarge) as error:
            raise type(error)(f"cannot import {arguments.file}: {error}") from None
        for note in job.notes:
            print(note, file=sys.stderr)
        print(_summary(checked), file=sys.stderr)
        spool.seek(0)
        if arguments.dry_run:
            sys.stdout.buffer.writelines(spool)
            return 0
        return _publish(arguments, spool, checked)


def _check(messages: Iterable[Message], zone: tzinfo | None, spool: IO[bytes]) -> Checked:
    from language.masking.requests import asks_for_secret

    checked = Checked()
    for message in messages:
        if zone and message.at and not has_zone(message.at):
            message.at = message.at.astimezone(zone)
        spool.write(msgspec.json.encode(message) + b"\n")
        checked.messages += 1
        # A message with no time takes that of its arrival, and a secret is known by the request before it.
        undated = message.at is None and not message.deleted
        checked.needs_order = checked.needs_order or undated or asks_for_secret(message.text or "")
        if message.group:
            checked.groups.add(f"{message.channel}:{message.group}")
        else:
            checked.people.add(usual_place(message.place).handle)
    return checked


def _summary(checked: Checked) -> str:
    parts = [f"Messages: {checked.messages:,}"]
    for label, names in (("People", checked.people), ("Groups", checked.groups)):
        if names:
            more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
            parts.append(f"{label}: {', '.join(map(repr, sorted(names)[:3]))}{more}")
    return ". ".join(parts) + "."


def _publish(arguments: argparse.Namespace, spool: IO[bytes], checked: Checked) -> int:
    from cli.publishing import publish

    tally = publish(spool, checked.messages, in_flight=1 if checked.needs_order else 2)
    for reason, count in tally.reasons.most_common(5):
        print(f"{count:,} failed: {reason}", file=sys.stderr)
    if tally.reasons:
        print("`factbus replay` tries them again.", file=sys.stderr)
    reply = {"messages": checked.messages, **tally.counts, "people": checked.people, "groups": checked.groups}
    show(arguments, reply, ", ".join(f"{count:,} {status}" for status, count in tally.counts.items()))
    return tally.counts["failed"] > 0


def _load(arguments: argparse.Namespace) -> int:
    from factbus import _exports as exports

    if arguments.person or arguments.group:
        raise Invalid("a Factbus export names its own places, so --person and --group do not apply")
    if arguments.dry_run:
        space = exports.check(arguments.file)
        print(f"This is a whole Factbus export of the space {space!r}; it would be loaded.", file=sys.stderr)
        return 0
    with connect() as client:
        loaded = client.load(arguments.file)
    show(arguments, loaded, f"{loaded.loaded:,} records loaded, {loaded.skipped:,} skipped")
    return 0


def _id(text: str) -> str:
    if not (0 < len(text) <= 256 and text.isprintable()) or "\ufffd" in text:
        raise argparse.ArgumentTypeError("an id is 1 to 256 printable characters")
    return text


def _zone(name: str) -> tzinfo:
    try:
        return read_zone(name)
    except Invalid as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def telegram(_: argparse.Namespace) -> None:
    """publish what a Telegram bot hears, with no public address"""
    import asyncio

    from cli.polling import poll

    token = os.environ.get("TELEGRAM_BOT_TOKEN", "").strip()
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise Invalid("set TELEGRAM_BOT_TOKEN to the token from @BotFather, which looks like 123456:ABC-def")
    api = os.environ.get("TELEGRAM_API_URL", "").strip().rstrip("/") or TELEGRAM_API
    if not api.startswith(("http://", "https://")):
        raise Invalid("TELEGRAM_API_URL must start with http:// or https://")
    asyncio.run(poll(f"{api}/bot{token}/getUpdates"))
