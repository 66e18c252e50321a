"""A space's settings."""

from collections.abc import Collection

from factbus.operations import SpaceSettings
from storage.database import Space


async def load(space: Space, _: Collection[str] = ()) -> dict[str, SpaceSettings]:
    """By the space's name, as a `Lookup` needs it."""
    [(instructions,)] = await space.rows("SELECT instructions FROM factbus.spaces WHERE name = %(space)s")
    return {space.name: SpaceSettings(instructions)}


async def save(space: Space, settings: SpaceSettings) -> None:
    await space.rows(
        "UPDATE factbus.spaces SET instructions = %(instructions)s WHERE name = %(space)s",
        instructions=settings.instructions,
    )
