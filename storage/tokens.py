"""Tokens, kept as hashes."""

import hashlib
import secrets
from datetime import datetime

import msgspec
from msgspec import Struct

from factbus.errors import NotFound
from factbus.models import Place, Role
from memory.audiences import token_key
from memory.changes import Log
from memory.handles import usual_place
from storage import changes, jumps, schema
from storage.database import Database, Space
from storage.params import as_array, as_json


class Caller(Struct):
    """Who holds a token, and how far their space had come when they called."""

    token_id: str
    space: str
    agent: str
    display_name: str
    role: Role
    place: Place | None
    seq: int
    vector_saves: int  # rises whenever vectors are saved
    regrouped: int  # rises whenever handles are linked or unlinked
    start: str  # of Postgres


class Token(Struct):
    id: str
    space: str
    agent: str
    role: Role
    place: Place | None
    created_at: datetime
    revoked_at: datetime | None


async def create(
    database: Database,
    space: str,
    agent: str,
    role: Role = "agent",
    place: Place | None = None,
    display_name: str | None = None,
) -> str:
    token = "fb_" + secrets.token_urlsafe(32)
    await database.rows(
        """WITH space AS (INSERT INTO factbus.spaces (name) VALUES (%(space)s) ON CONFLICT DO NOTHING),
           agent AS (
               INSERT INTO factbus.agents AS a (space, name, display_name)
               VALUES (%(space)s, %(agent)s, coalesce(%(display_name)s, %(agent)s))
               ON CONFLICT (space, name) DO UPDATE SET display_name = coalesce(%(display_name)s, a.display_name))
           INSERT INTO factbus.tokens (id, hash, space, agent, role, place)
           VALUES (%(id)s, %(hash)s, %(space)s, %(agent)s, %(role)s, %(place)s::json)""",
        id=_hash(token)[:12],
        hash=_hash(token),
        space=space,
        agent=agent,
        display_name=display_name,
        role=role,
        place=place and as_json(usual_place(place)),
    )
    return token


async def callers(database: Database, tokens: list[str]) -> list[Caller | None]:
    found = await database.rows(
        f"""SELECT {schema.NEWEST}, t.hash, t.id, t.space, t.agent, a.display_name, t.role, t.place::text,
                  s.seq, s.vector_saves, s.regrouped, {jumps.THIS_START}
           FROM factbus.tokens t
           JOIN factbus.agents a ON (a.space, a.name) = (t.space, t.agent)
           JOIN factbus.spaces s ON s.name = t.space
           WHERE t.hash = ANY (%(hashes)s::text[]) AND t.revoked_at IS NULL""",
        hashes=as_array({_hash(token) for token in tokens}),
    )
    if found:
        schema.check(found[0][0])
    by_hash = {
        hashed: Caller(token_id, space, agent, name, role, _usual(place), *marks)
        for _, hashed, token_id, space, agent, name, role, place, *marks in found
    }
    return [by_hash.get(_hash(token)) for token in tokens]


async def serves_elsewhere(space: Space, agent: str, place: Place) -> bool:
    """Whether the agent has ever had a token that is not bound to this place."""
    found = await space.rows(
        """SELECT 1 FROM factbus.tokens
           WHERE space = %(space)s AND agent = %(agent)s AND place::jsonb IS DISTINCT FROM %(place)s::jsonb LIMIT 1""",
        agent=agent,
        place=as_json(place),
    )
    return bool(found)


async def listing(database: Database, space: str | None) -> list[Token]:
    found = await database.rows(
        """SELECT to_json(t)::text FROM factbus.tokens t
           WHERE space = coalesce(%(space)s, space) ORDER BY created_at""",
        space=space,
    )
    return [msgspec.json.decode(body, type=Token) for (body,) in found]


async def revoke(database: Database, id_or_token: str) -> None:
    found = await database.rows(
        "SELECT id, space FROM factbus.tokens WHERE id = %(id)s OR hash = %(hash)s",
        id=id_or_token,
        hash=_hash(id_or_token),
    )
    if not found:
        raise NotFound("there is no such token: `factbus token list` shows their ids")
    [(token_id, space)] = found
    async with database.write(space) as transaction:
        await transaction.rows(
            "UPDATE factbus.tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = %(id)s",
            id=token_id,
        )
        # Its feeds check the token again on reaching this, so they pass on nothing later.
        log = Log(transaction.seq)
        log.add("reload", [token_key(token_id)])
        await changes.append(transaction, log.changes)


def _usual(place: str | None) -> Place | None:
    return usual_place(msgspec.json.decode(place, type=Place)) if place else None


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
