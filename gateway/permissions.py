"""What a token may do."""

from factbus.errors import Forbidden, Invalid, Unauthorized
from factbus.models import Place, Role
from storage import tokens
from storage.database import Database
from storage.tokens import Caller

ANYONE: tuple[Role, ...] = ("adapter", "agent", "admin")
AGENTS: tuple[Role, ...] = ("agent", "admin")
ADMINS: tuple[Role, ...] = ("admin",)


def bearer(authorization: str) -> str:
    scheme, _, token = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise Unauthorized("send the header `Authorization: Bearer TOKEN`")
    return token.strip()


async def authorize(database: Database, token: str, roles: tuple[Role, ...]) -> Caller:
    """Asks Postgres every time, so a revoked token stops working at once."""
    caller = await tokens.caller(database, token)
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
