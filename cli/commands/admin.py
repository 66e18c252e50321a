"""The commands that need an admin token."""

import argparse
import sys

from cli.common import Commands, as_text, command, connect, show, table, with_json
from factbus import _wire as wire
from factbus.operations import AuditEntry, AuditQuery, SpaceStatus

_AUDIT_HELP = {"since": "RFC 3339, with a zone", "until": "the same", "limit": "default 100"}


def register(commands: Commands) -> None:
    with_json(command(commands, "link", link)).add_argument("handles", nargs="+", metavar="CHANNEL:SENDER")
    with_json(command(commands, "unlink", unlink)).add_argument("handle", metavar="CHANNEL:SENDER")

    parser = with_json(command(commands, "settings", settings))
    parser.add_argument(
        "--instructions", help='what the model should keep, such as "only travel preferences"'
    )

    parser = with_json(command(commands, "zone", zone))
    parser.add_argument("handle", metavar="CHANNEL:SENDER")
    parser.add_argument("zone", nargs="?", help="such as Europe/Oslo; without it, the zone last seen counts")

    parser = with_json(command(commands, "erase", erase))
    parser.add_argument(
        "handle", nargs="?", metavar="CHANNEL:SENDER", help="a person, with all their handles"
    )
    parser.add_argument("--channel", help="with --group")
    parser.add_argument("--group", help="the chat's id on that channel")
    parser.add_argument("--space", help="the name of the token's own space")

    parser = with_json(command(commands, "restore", restore))
    parser.add_argument("receipt", help="of the request; `factbus audit --action hide` lists them")

    parser = command(commands, "export", export)
    parser.add_argument(
        "handle", nargs="?", metavar="CHANNEL:SENDER", help="one person, instead of the space"
    )
    parser.add_argument("--output", "-o", help="by default, standard output")

    parser = with_json(command(commands, "audit", audit))
    for name in AuditQuery.__struct_fields__:
        parser.add_argument(
            f"--{name}", default=argparse.SUPPRESS, help=_AUDIT_HELP.get(name, f"only this {name}")
        )

    with_json(command(commands, "status", status))
    parser = with_json(command(commands, "replay", replay))
    parser.add_argument("ids", nargs="*", metavar="RECEIPT", help="by default, all")


def link(arguments: argparse.Namespace) -> None:
    """make two or more handles one person"""
    with connect() as client:
        person = client.link(*arguments.handles)
    if person.unheard:
        print(f"note: nothing is stored yet from {', '.join(map(repr, person.unheard))}", file=sys.stderr)
    show(arguments, person, f"one person: {', '.join(person.handles)}")


def unlink(arguments: argparse.Namespace) -> None:
    """make a handle its own person again"""
    with connect() as client:
        person = client.unlink(arguments.handle)
    show(arguments, person, f"{arguments.handle} is its own person")


def settings(arguments: argparse.Namespace) -> None:
    """show or change the space's settings"""
    with connect() as client:
        asked = arguments.instructions
        found = client.settings() if asked is None else client.set_instructions(asked)
    show(arguments, found, f"instructions: {found.instructions or 'none'}")


def zone(arguments: argparse.Namespace) -> None:
    """choose the time zone in which a person's relative dates are read"""
    with connect() as client:
        person = client.set_zone(arguments.handle, arguments.zone)
    show(arguments, person, f"{', '.join(person.handles)}: {person.zone or 'no zone of their own'}")


def erase(arguments: argparse.Namespace) -> None:
    """erase a person, a group or the space, for good"""
    with connect() as client:
        erased = client.erase(
            arguments.handle, channel=arguments.channel, group=arguments.group, space=arguments.space
        )
    matched = f"erased {erased.messages} messages and {erased.claims} claims"
    nobody = "matched nobody: no message or claim was stored under that name, so check its spelling"
    show(arguments, erased, matched if erased.messages or erased.claims else nobody)


def restore(arguments: argparse.Namespace) -> None:
    """put back what a person's request to forget has hidden"""
    with connect() as client:
        count = client.restore(arguments.receipt)
    show(arguments, {"messages": count}, f"restored {count} messages")


def export(arguments: argparse.Namespace) -> None:
    """write the space or a person as JSON Lines, which `factbus import` loads"""
    with connect() as client:
        client.export(arguments.output or sys.stdout.buffer, arguments.handle)


def audit(arguments: argparse.Namespace) -> None:
    """print the audit log, newest first"""
    fields = {name: value for name, value in vars(arguments).items() if name in AuditQuery.__struct_fields__}
    with connect() as client:
        entries = client.audit(wire.convert(fields, AuditQuery, strict=False))
    show(arguments, {"entries": entries}, "\n".join(map(_audit_line, entries)))


def status(arguments: argparse.Namespace) -> None:
    """show how the pipeline and the space are doing"""
    with connect() as client:
        found = client.status()
    show(arguments, found, _status_text(found))


def replay(arguments: argparse.Namespace) -> None:
    """try failed messages again"""
    with connect() as client:
        count = client.replay(arguments.ids or None)
    show(arguments, {"replayed": count}, f"replayed {count} failed messages")


def _audit_line(entry: AuditEntry) -> str:
    line = f"{entry.at:%Y-%m-%d %H:%M:%S %Z} {entry.agent} {entry.action}"
    if entry.key:
        line += f" {entry.category} / {entry.key}"
    values = [as_text(value) for value in (entry.old_value, entry.new_value) if value is not None]
    return (
        line
        + (f": {' -> '.join(values)}" if values else "")
        + (f" (was {entry.old_agent}'s)" if entry.old_agent else "")
    )


def _status_text(status: SpaceStatus) -> str:
    rows: list[list[object]] = [["stage", "lag", "pending", "oldest", "consumers", ""]]
    for stage in status.stages:
        waiting = f"waiting: {stage.waiting_for}" if stage.waiting_for else ""
        rows.append(
            [stage.name, stage.lag, stage.pending, f"{stage.oldest_age:.1f} s", stage.consumers, waiting]
        )
    model = status.model
    figures: list[list[object]] = [
        ["space", status.space],
        ["facts", ", ".join(f"{count} {tier}" for tier, count in status.tiers.items())],
        [
            "messages",
            f"{status.backlog} on their way, {status.failed} failed, {status.dead_letters} dead letters",
        ],
        [
            "model",
            f"{model.calls} calls, {model.prompt_tokens} prompt and {model.completion_tokens} completion tokens",
        ],
    ]
    figures += [["backfill", f"{one.name}: {one.done} of {one.total}"] for one in status.backfills]
    return f"{table(rows)}\n\n{table(figures)}"
