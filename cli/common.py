"""What the commands share."""

import argparse
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from factbus import _wire as wire
from factbus.models import Fact, Place, Placed, When

if TYPE_CHECKING:
    from factbus import Client

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Run = Callable[[argparse.Namespace], int | None]

# A person's text must not be able to move the cursor or retitle the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def command(commands: Commands, name: str, run: Run, summary: str | None = None) -> argparse.ArgumentParser:
    summary = summary or run.__doc__
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


def with_json(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")
    return parser


def with_place(parser: argparse.ArgumentParser, *, required: bool = False) -> argparse.ArgumentParser:
    group = parser.add_argument_group("place")
    group.add_argument("--channel", required=required, help="such as slack")
    group.add_argument("--sender", required=required, help="the person's id on that channel")
    group.add_argument("--group", help="the chat's id, unless it is a direct chat")
    return parser


def place_of(arguments: argparse.Namespace) -> Place | None:
    return wire.convert({name: getattr(arguments, name) for name in Place.__struct_fields__}, Placed).place


def connect() -> "Client":
    from factbus import Client

    return Client(patience=0)


def show(arguments: argparse.Namespace, reply: Any, for_people: str) -> None:
    if arguments.json:
        print(msgspec.json.encode(reply).decode(), flush=True)
    elif for_people:
        print(for_people.translate(_CONTROLS), flush=True)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def fact_line(fact: Fact) -> str:
    said = fact.text if fact.kind == "note" else f"{fact.category} / {fact.key} = {as_text(fact.value)}"
    details = [
        f"v{fact.version}",
        fact.audience,
        "standing" if fact.standing else "",
        f"about {_days(fact.when)}" if fact.when else "",
        fact.source,
        f"{fact.at:%Y-%m-%d %H:%M %Z}",
        f"id {fact.id}",
    ]
    return f"{said}  ({', '.join(filter(None, details))})"


def _days(when: When) -> str:
    first, last = when.start.date(), (when.end - timedelta(seconds=1)).date()
    return f"{first} to {last}" if last > first else str(first)


def local_time(typed: str) -> datetime:
    """A date, or a time with no zone, is taken in this machine's zone."""
    try:
        at = datetime.fromisoformat(typed)
        return at if at.tzinfo else at.astimezone()
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(
            "give a date or a time, such as 2026-03-06 or 2026-03-06T09:00+01:00"
        ) from None


def table(rows: list[list[Any]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
