"""What a token may do."""

from collections import OrderedDict
from functools import partial

from factbus._coalesce import Coalescer
from factbus.errors import Forbidden, Invalid, Unauthorized
from factbus.models import Message, Place, Role
from memory.audiences import Viewpoint
from memory.messages import StoredMessage, receipt_id
from storage import handles, messages, tokens
from storage.database import Database, Space
from storage.tokens import Caller

ANYONE: tuple[Role, ...] = ("adapter", "agent", "admin")
AGENTS: tuple[Role, ...] = ("agent", "admin")
ADMINS: tuple[Role, ...] = ("admin",)


def bearer(authorization: str) -> str:
    scheme, _, token = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise Unauthorized("send the header `Authorization: Bearer TOKEN`")
    return token.strip()


class Authenticator:
    """Asks Postgres every time, so a revoked token stops working at once."""

    def __init__(self, database: Database) -> None:
        self._callers = Coalescer(partial(tokens.callers, database), concurrency=2)

    async def authorize(self, token: str, roles: tuple[Role, ...]) -> Caller:
        caller = await self._callers(token)
        if caller is None:
            raise Unauthorized("the token is unknown or revoked")
        if caller.role not in roles:
            raise Forbidden(f"this needs a token with the role {' or '.join(roles)}")
        return caller


def place_for(caller: Caller, named: Place | None, *, shared: bool = False) -> Place | None:
    if caller.place is None:
        return named
    if named not in (None, caller.place):
        raise Forbidden("this token is bound to another place")
    if shared:
        raise Forbidden("a token that is bound to a place cannot write `shared`")
    return caller.place


def check_whole_space(caller: Caller, named: Place | None) -> None:
    if caller.place:
        raise Forbidden("a token that is bound to a place cannot use `scope=space`")
    if named:
        raise Invalid("give a place or `scope=space`, not both")


async def inbox_chats(space: Space, caller: Caller) -> list[str] | None:
    """The chats whose messages the caller may read in its agent's inbox; None for all.

    An agent that serves several places must not pass what came from one to a token bound to another.
    """
    if caller.place and await tokens.serves_elsewhere(space, caller.agent, caller.place):
        return (await handles.viewpoint(space, caller.place)).homes
    return None


async def check_own_messages(space: Space, caller: Caller, said: list[Message]) -> None:
    """A bound token speaks only at its place, and cannot revise what another member of its group said."""
    for message in said:
        place_for(caller, message.place)
    stored = await messages.load(
        space, [receipt_id(space.name, one, "") for one in said if one.id], StoredMessage
    )
    if any(one.message and one.message.place != caller.place for one in stored.values()):
        raise Forbidden("that `id` is another speaker's message")


MOST = 50_000


class Viewpoints:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: OrderedDict[tuple[str, int, Place | None], Viewpoint] = OrderedDict()

    async def of(self, caller: Caller, place: Place | None) -> Viewpoint:
        key = caller.space, caller.regrouped, place
        if (viewpoint := self._known.get(key)) is None:
            viewpoint = self._known[key] = await handles.viewpoint(self._database.space(caller.space), place)
            if len(self._known) > MOST:
                self._known.popitem(last=False)
        return viewpoint
