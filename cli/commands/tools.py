"""A command for each tool, derived from its definition."""

import argparse
from typing import Any

import msgspec
from msgspec import inspect

from cli.common import (
    Commands,
    as_text,
    command,
    connect,
    fact_line,
    local_time,
    place_of,
    show,
    with_json,
    with_place,
)
from factbus import tools
from factbus.models import InboxMessage, Place

# Optional in the tool, since it has another form, but usually given.
_POSITIONAL = {"forget": ("category", "key"), "send": ("recipient",)}


def register(commands: Commands) -> None:
    for name, tool in tools.TOOLS.items():
        parser = with_json(with_place(command(commands, name, run, _summary(tool.arguments.__doc__ or ""))))
        shape = inspect.type_info(tool.arguments)
        assert isinstance(shape, inspect.StructType)
        fields = [field for field in shape.fields if field.name not in Place.__struct_fields__]
        parser.set_defaults(tool=name, fields=[field.name for field in fields])
        for field in fields:
            _add(parser, field, positional=field.required or field.name in _POSITIONAL.get(name, ()))


def run(arguments: argparse.Namespace) -> None:
    fields = {name: getattr(arguments, name) for name in arguments.fields if hasattr(arguments, name)}
    with connect() as client:
        reply = client.call(arguments.tool, fields, place_of(arguments))
    more = "\n... and more" if getattr(reply, "truncated", False) else ""
    warning = getattr(reply, "warning", None)
    show(arguments, reply, _for_people(reply) + more + (f"\nwarning: {warning}" if warning else ""))


def json_or_text(typed: str) -> Any:
    """JSON if it reads back the same, else text: so `1.10` and `007` stay as typed."""
    try:
        value = msgspec.json.decode(typed)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return typed
    return typed if isinstance(value, int | float) and as_text(value) != typed else value


def _summary(doc: str) -> str:
    return (doc[0].lower() + doc[1:]).partition(". ")[0].rstrip(".")


def _add(parser: argparse.ArgumentParser, field: inspect.Field, *, positional: bool) -> None:
    kind, options = field.type, dict[str, Any](default=argparse.SUPPRESS)
    while isinstance(kind, inspect.Metadata | inspect.UnionType):
        if isinstance(kind, inspect.Metadata):
            options.setdefault("help", (kind.extra_json_schema or {}).get("description"))
        kind = kind.type if isinstance(kind, inspect.Metadata) else kind.types[0]
    match kind:
        case inspect.BoolType():
            options["action"] = argparse.BooleanOptionalAction if field.default is None else "store_true"
        case inspect.IntType() | inspect.FloatType():
            options["type"] = int if isinstance(kind, inspect.IntType) else float
        case inspect.LiteralType():
            options["choices"] = kind.values
        case inspect.ListType():
            options["nargs"] = "+"
        case inspect.DateTimeType():
            options["type"] = local_time
        case inspect.AnyType():
            options["type"] = json_or_text
    if positional and not field.required:
        options["nargs"] = "?"
    parser.add_argument(field.name if positional else "--" + field.name.replace("_", "-"), **options)


def _for_people(reply: object) -> str:
    match reply:
        case tools.Remembered(fact):
            return fact_line(fact)
        case tools.Recalled(fact, members):
            return "\n".join(map(fact_line, members or [fact])) if fact else "nothing is known"
        case tools.Found(facts):
            return "\n".join(map(fact_line, facts)) or "nothing is known"
        case tools.Versions(facts, cursor):
            older = f"\n... and older ones: add --cursor={cursor}" if cursor else ""
            return "\n".join(map(fact_line, facts)) + older or "nothing is known"
        case tools.Forgotten(forgotten):
            return "forgotten" if forgotten else "there was nothing to forget"
        case tools.Known(triple):
            return _triple_line(triple)
        case tools.Answer(triples):
            return "\n".join(map(_triple_line, triples)) or "nothing is known"
        case tools.InboxMessages(messages):
            return "\n".join(map(_inbox_line, messages)) or "no messages"
    assert isinstance(reply, tools.Sent)
    return f"sent  (id {reply.id})"


def _triple_line(triple: tools.Triple) -> str:
    indent = "  " * ((triple.depth or 1) - 1)
    return f"{indent}{triple.subject} --{triple.predicate}--> {triple.object}  (id {triple.id})"


def _inbox_line(message: InboxMessage) -> str:
    heading = f"{' ' if message.read else '*'} {message.at:%Y-%m-%d %H:%M %Z} {message.sender}"
    return f"{heading}: {as_text(message.message)}  (id {message.id})"
