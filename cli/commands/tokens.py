"""`factbus token`."""

import argparse
import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar, get_args

from cli.common import Commands, command, place_of, show, table, with_json, with_place
from factbus import _wire as wire
from factbus.errors import Invalid
from factbus.models import ProfileUpdate, Role
from runtime.settings import database_url

if TYPE_CHECKING:
    from storage.database import Database

T = TypeVar("T")


def register(commands: Commands) -> None:
    token = commands.add_parser("token", help="create, list and revoke tokens")
    actions = token.add_subparsers(required=True, metavar="ACTION")
    parser = with_place(command(actions, "create", create))
    parser.add_argument("agent")
    parser.add_argument("--role", choices=get_args(Role), default="agent")
    parser.add_argument("--space", default="default")
    parser.add_argument("--display-name", help="the `source` of the agent's writes; by default, its name")
    with_json(command(actions, "list", listing)).add_argument("--space", help="by default, all")
    command(actions, "revoke", revoke).add_argument("id", help="the token's id, or the token itself")


def create(arguments: argparse.Namespace) -> None:
    """print a new token, creating its agent and space; with a place, it is bound to that place"""
    from storage import tokens

    place = place_of(arguments)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", arguments.space):
        raise Invalid(
            "--space takes up to 64 letters, digits, `_`, `.` and `-`, and starts with a letter or digit"
        )
    if not (arguments.agent.isprintable() and 0 < len(arguments.agent.strip()) == len(arguments.agent) <= 64):
        raise Invalid("an agent's name is 1 to 64 printable characters, with no space at either end")
    if arguments.agent == "broadcast":
        raise Invalid("`broadcast` means every agent, so it cannot be the name of one")
    if place and arguments.role == "admin":
        raise Invalid("an admin token cannot be bound to a place")
    name = wire.convert({"display_name": arguments.display_name}, ProfileUpdate).display_name
    print(
        _on_database(
            lambda database: tokens.create(
                database, arguments.space, arguments.agent, arguments.role, place, name
            )
        )
    )


def listing(arguments: argparse.Namespace) -> None:
    """list the tokens, by their ids"""
    from storage import tokens

    found = _on_database(lambda database: tokens.listing(database, arguments.space))
    rows = [["id", "space", "agent", "role", "place", "created", "state"]]
    for token in found:
        place = " in ".join(filter(None, [token.place.handle, token.place.group])) if token.place else "-"
        state = "revoked" if token.revoked_at else "active"
        rows.append(
            [token.id, token.space, token.agent, token.role, place, f"{token.created_at:%Y-%m-%d}", state]
        )
    show(arguments, {"tokens": found}, table(rows))


def revoke(arguments: argparse.Namespace) -> None:
    """revoke a token, and end its open feeds"""
    from storage import tokens

    _on_database(lambda database: tokens.revoke(database, arguments.id))
    print("revoked")


def _on_database(work: Callable[["Database"], Awaitable[T]]) -> T:
    from storage.database import Database
    from storage.migrate import migrate

    async def run() -> T:
        async with Database(url) as database:
            return await work(database)

    migrate(url := database_url())
    return asyncio.run(run())
