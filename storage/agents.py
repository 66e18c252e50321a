"""Agents and their profiles."""

from typing import LiteralString

import msgspec

from factbus.models import Profile, ProfileUpdate
from storage.database import Space
from storage.params import as_json

PROFILE: LiteralString = """json_build_object(
    'agent', name, 'display_name', display_name, 'profile', profile, 'version', version)::text"""
_decode = msgspec.json.Decoder(Profile).decode


async def names(space: Space) -> list[str]:
    found = await space.rows("SELECT name FROM factbus.agents WHERE space = %(space)s ORDER BY name")
    return [name for (name,) in found]


async def profiles(space: Space, agent: str | None = None) -> list[Profile]:
    found = await space.rows(
        f"SELECT {PROFILE} FROM factbus.agents WHERE space = %(space)s AND name = coalesce(%(agent)s, name)",
        agent=agent,
    )
    return [_decode(body) for (body,) in found]


async def update(space: Space, agent: str, change: ProfileUpdate) -> Profile | None:
    """None when `if_version` is not the current version."""
    found = await space.rows(
        f"""UPDATE factbus.agents
            SET display_name = coalesce(%(display_name)s, display_name),
                profile = coalesce(%(profile)s::json, profile), version = version + 1
            WHERE space = %(space)s AND name = %(agent)s AND version = coalesce(%(if_version)s::numeric, version)
            RETURNING {PROFILE}""",
        agent=agent,
        display_name=change.display_name,
        profile=None if change.profile is msgspec.UNSET else as_json(change.profile),
        if_version=change.if_version,
    )
    return _decode(found[0][0]) if found else None


async def restore(space: Space, profile: Profile) -> bool:
    """Create the agent, or bring its profile up to this version."""
    return bool(
        await space.rows(
            """INSERT INTO factbus.agents AS a
               VALUES (%(space)s, %(agent)s, %(display_name)s, %(profile)s::json, %(version)s)
               ON CONFLICT (space, name) DO UPDATE
               SET display_name = excluded.display_name, profile = excluded.profile, version = excluded.version
               WHERE a.version < excluded.version OR a.version = 0 AND a.display_name <> excluded.display_name
               RETURNING 1""",
            **msgspec.structs.asdict(profile) | {"profile": as_json(profile.profile)},
        )
    )
