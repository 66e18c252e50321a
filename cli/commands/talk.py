"""The commands for talking and listening: say, context, watch, facts, correct and profile."""

import argparse
import sys
from typing import get_args

import msgspec

from cli.commands.tools import json_or_text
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
from factbus import _wire as wire
from factbus.models import Part, Update


def register(commands: Commands) -> None:
    parser = with_json(with_place(command(commands, "say", say), required=True))
    parser.add_argument("text")
    parser.add_argument("--id", help="the channel's own id for the message")
    parser.add_argument("--at", type=local_time, help="when it was said, such as 2026-03-06T09:00+01:00")
    parser.add_argument("--sender-name", help="shown before the speaker's facts in a group")
    parser.add_argument("--session", help="names the transcript that it is part of")
    parser.add_argument("--role", choices=["user", "assistant"], default="user", help="who said it")
    parser.add_argument("--no-wait", action="store_true", help="return once it is accepted")

    parser = with_json(with_place(command(commands, "context", context)))
    parser.add_argument("query", nargs="?", help="needless with `--include standing`")
    parser.add_argument("--at", type=local_time, help="the date or time of the question (default now)")
    parser.add_argument(
        "--include",
        action="append",
        choices=get_args(Part),
        help="only what bears on any turn, or only what bears on this query (default both)",
    )
    parser.add_argument("--session", help="leave out what was learned in this session")
    parser.add_argument("--budget", type=int, help="the most tokens to spend (default 600)")

    for name, run in (("facts", facts), ("watch", watch)):
        parser = with_json(with_place(command(commands, name, run)))
        parser.add_argument("--scope", choices=["space"], help="every audience, instead of one place")
    parser.add_argument("--after", type=int, help="resume after this seq")

    parser = with_json(with_place(command(commands, "correct", correct)))
    parser.add_argument("id")
    parser.add_argument("value", nargs="?", type=json_or_text, default=msgspec.UNSET)
    parser.add_argument(
        "--standing", action=argparse.BooleanOptionalAction, help="whether it is in every context"
    )
    parser.add_argument("--shared", action="store_true", help="it is a fleet fact")

    parser = with_json(command(commands, "profile", profile))
    parser.add_argument("--set", metavar="JSON", help="replace the profile")
    parser.add_argument("--display-name", help="the `source` of the agent's writes")
    parser.add_argument("--if-version", type=int, help="change it only if this is its version")


def say(arguments: argparse.Namespace) -> int:
    """publish a message, and print its receipt"""
    names = ("channel", "sender", "group", "text", "id", "at", "sender_name", "session", "role")
    with connect() as client:
        [receipt] = client.publish(
            {name: getattr(arguments, name) for name in names}, wait=not arguments.no_wait
        )
    detail = receipt.reason or (
        f"{len(receipt.facts)} fact{'s' * (len(receipt.facts) != 1)}" if receipt.facts else ""
    )
    show(arguments, receipt, f"{receipt.status}{': ' if detail else ''}{detail}  (receipt {receipt.id})")
    return receipt.status == "failed"


def context(arguments: argparse.Namespace) -> None:
    """print the block that an agent would put in its prompt"""
    with connect() as client:
        found = client.context(
            arguments.query,
            place_of(arguments),
            session=arguments.session,
            budget=arguments.budget,
            at=arguments.at,
            include=arguments.include,
        )
    show(arguments, found, found.text)
    if not found.text and not arguments.json:
        print("nothing relevant is known here", file=sys.stderr)


def facts(arguments: argparse.Namespace) -> None:
    """list the current facts that can be seen from a place"""
    with connect() as client:
        page = client.facts(place_of(arguments), scope=arguments.scope)
    show(arguments, page, "\n".join(map(fact_line, sorted(page.facts, key=lambda fact: fact.at))))


def watch(arguments: argparse.Namespace) -> None:
    """print updates as they happen"""
    with (
        connect() as client,
        client.subscribe(place_of(arguments), scope=arguments.scope, after=arguments.after) as updates,
    ):
        print(f"watching after seq {updates.seq}; Ctrl-C stops", file=sys.stderr, flush=True)
        for update in updates:
            show(arguments, update, f"{update.seq} {update.kind} {_detail(update)}")


def correct(arguments: argparse.Namespace) -> None:
    """give one fact or note a new value, or say whether it is standing"""
    with connect() as client:
        reply = client.correct(
            arguments.id,
            arguments.value,
            place_of(arguments),
            shared=arguments.shared,
            standing=arguments.standing,
        )
    show(arguments, reply, fact_line(reply.fact))


def profile(arguments: argparse.Namespace) -> None:
    """show or change the profile of the token's agent"""
    new = (
        msgspec.UNSET
        if arguments.set is None
        else wire.decode(arguments.set.encode(errors="replace"), object)
    )
    with connect() as client:
        if arguments.set is None and arguments.display_name is None:
            found = client.profile()
        else:
            found = client.update_profile(
                new, display_name=arguments.display_name, if_version=arguments.if_version
            )
    show(
        arguments,
        found,
        f"{found.display_name} ({found.agent}), version {found.version}: {as_text(found.profile)}",
    )


def _detail(update: Update) -> str:
    if update.message:
        return f"from {update.message.sender}: {as_text(update.message.message)}"
    if update.fact:
        return fact_line(update.fact) if update.fact.key else f"a removed fact (id {update.fact.id})"
    return ""
