"""What a token may do."""

from collections import OrderedDict
from functools import partial

from factbus._coalesce import Coalescer
from factbus.errors import Forbidden, Invalid, Unauthorized
from factbus.models import Message, Place, Role
from memory.audiences import Viewpoint
from memory.handles import usual_place
from memory.messages import StoredMessage, receipt_id, second_receipt_id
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
    """The place that a call acts at, in its usual spelling."""
    named = named and usual_place(named)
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


async def check_own_messages(space: Space, caller: Caller, said: list[Message]) -> set[str]:
    """A bound token speaks only at its place, and cannot revise what another member of its group said.

    Returns the receipts that another member has taken, by using the same message ids first.
    """
    for message in said:
        place_for(caller, message.place)
    receipts = [(receipt_id(space.name, one, ""), one) for one in said if one.id and one.group]
    ids = [id for receipt, one in receipts for id in (receipt, second_receipt_id(receipt, one))]
    stored = await messages.load(space, ids, StoredMessage) if ids else {}
    taken = set()
    for receipt, message in receipts:
        first = stored.get(receipt)
        if second_receipt_id(receipt, message) in stored:
            taken.add(receipt)
        elif first and first.message and not first.unseen_at and first.message.place != caller.place:
            if message.deleted or message.edited_at:
                raise Forbidden("that `id` is another speaker's message")
            taken.add(receipt)
    return taken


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
