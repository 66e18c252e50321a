"""Which handles are one person."""

from collections.abc import Collection

from factbus.models import Place
from memory.audiences import Viewpoint, handle_key
from storage.database import Space, Transaction
from storage.params import as_array


async def persons(space: Space, handles: Collection[str]) -> dict[str, list[str]]:
    """All the handles of each handle's person, sorted."""
    linked = await space.rows(
        """SELECT handle, person FROM factbus.handles
           WHERE space = %(space)s AND handle = ANY (%(handles)s::text[])""",
        handles=as_array(handles),
    )
    return {handle: [handle] for handle in handles} | dict(linked)


async def viewpoint(space: Space, place: Place | None) -> Viewpoint:
    if place is None or place.group:
        return Viewpoint(place, [])
    return Viewpoint(place, (await persons(space, [place.handle]))[place.handle])


async def save(transaction: Transaction, person: list[str]) -> None:
    await transaction.rows(
        """WITH count AS (UPDATE factbus.spaces SET regrouped = regrouped + 1 WHERE name = %(space)s)
           DELETE FROM factbus.handles WHERE space = %(space)s AND handle = ANY (%(person)s)""",
        person=person,
    )
    if len(person) > 1:
        await transaction.rows(
            "INSERT INTO factbus.handles SELECT %(space)s, unnest(%(person)s::text[]), %(person)s::text[]",
            person=person,
        )


async def unheard(space: Space, handles: list[str]) -> list[str]:
    """Those of these handles from which no message and no claim is stored."""
    found = await space.rows(
        """SELECT handle FROM unnest(%(handles)s::text[], %(keys)s::text[]) AS asked (handle, key)
           WHERE NOT EXISTS (SELECT FROM factbus.messages WHERE speaker = key AND space = %(space)s OFFSET 0)
             AND NOT EXISTS (SELECT FROM factbus.claims WHERE space = %(space)s AND home = key OFFSET 0)""",
        handles=handles,
        keys=[handle_key(handle) for handle in handles],
    )
    return [handle for (handle,) in found]
