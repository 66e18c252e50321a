"""The time zone of each person: the one that was chosen for them, or else the one last seen."""

from collections.abc import Collection, Iterable

from memory.zones import Zone
from storage.database import Space, Transaction
from storage.params import as_array, as_columns


async def of_persons(space: Space, handles: Collection[str]) -> dict[str, str]:
    """For those of these handles whose person has one."""
    found = await space.rows(
        """SELECT asked, zone FROM unnest(%(handles)s::text[]) asked, LATERAL (
               SELECT zone FROM factbus.zones
               WHERE space = %(space)s AND handle = ANY (coalesce(
                   (SELECT person FROM factbus.handles WHERE space = %(space)s AND handle = asked), ARRAY[asked]))
               ORDER BY chosen DESC, at DESC LIMIT 1) z""",
        handles=as_array(handles),
    )
    return dict(found)


async def save(transaction: Transaction, zones: Iterable[Zone]) -> None:
    newest = {(one.handle, one.chosen): one for one in sorted(zones, key=lambda one: one.at)}
    if newest:
        await transaction.change(
            """INSERT INTO factbus.zones AS z
               SELECT %(space)s, * FROM unnest(
                   %(handle)s::text[], %(chosen)s::boolean[], %(zone)s::text[], %(at)s::timestamptz[])
               ON CONFLICT (space, handle, chosen) DO UPDATE SET zone = excluded.zone, at = excluded.at
               WHERE z.at < excluded.at""",
            **as_columns(
                "handle chosen zone at", [(z.handle, z.chosen, z.zone, z.at) for z in newest.values()]
            ),
        )


async def remove(transaction: Transaction, handles: list[str], *, only_chosen: bool = False) -> None:
    await transaction.rows(
        """DELETE FROM factbus.zones
           WHERE space = %(space)s AND handle = ANY (%(handles)s::text[]) AND (chosen OR NOT %(only_chosen)s)""",
        handles=handles,
        only_chosen=only_chosen,
    )
