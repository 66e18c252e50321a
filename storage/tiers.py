"""When each fact was last used."""

from collections.abc import Collection

from factbus.models import Tier
from memory.slots import Slot
from storage.database import Database, Space, Transaction
from storage.params import as_array


async def touch(transaction: Transaction, slot_ids: Collection[str]) -> list[Slot]:
    """Mark these slots as just read, and return those that are not hot."""
    found = await transaction.rows(
        """WITH touched AS (
               UPDATE factbus.tiers SET used_at = now()
               WHERE space = %(space)s AND slot = ANY (%(slots)s::text[])
               RETURNING *)
           SELECT audience, topic FROM touched WHERE tier <> 'hot' AND NOT pinned""",
        slots=as_array(slot_ids),
    )
    return [Slot(*row) for row in found]


async def idle(database: Database, tier: Tier, seconds: float, limit: int) -> list[tuple[str, Slot]]:
    """The space and slot of facts in this tier that have gone unused for that long."""
    found = await database.rows(
        """SELECT space, audience, topic FROM factbus.tiers
           WHERE tier <> 'cold' AND NOT pinned AND tier = %(tier)s
             AND used_at < now() - %(seconds)s * interval '1 second'
           ORDER BY used_at LIMIT %(limit)s""",
        tier=tier,
        seconds=seconds,
        limit=limit,
    )
    return [(space, Slot(audience, topic)) for space, audience, topic in found]


async def still_idle(transaction: Transaction, slots: list[Slot], seconds: float) -> list[Slot]:
    found = await transaction.rows(
        """WITH named AS MATERIALIZED (
               SELECT * FROM factbus.tiers WHERE space = %(space)s AND slot = ANY (%(slots)s))
           SELECT audience, topic FROM named WHERE used_at < now() - %(seconds)s * interval '1 second'""",
        slots=[slot.id for slot in slots],
        seconds=seconds,
    )
    return [Slot(*row) for row in found]


async def counts(space: Space) -> dict[str, int]:
    found = await space.rows("SELECT tier, count(*) FROM factbus.tiers WHERE space = %(space)s GROUP BY tier")
    return {"hot": 0, "warm": 0, "cold": 0} | dict(found)
