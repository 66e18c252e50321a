"""The progress of long work, such as embedding every fact again."""

from typing import LiteralString, NamedTuple

from factbus.operations import Backfill
from storage.database import Database, Space, Transaction


class Step(NamedTuple):
    """The next step of one backfill."""

    space: str
    name: str
    position: str


async def next_steps(database: Database) -> list[Step]:
    found = await database.rows("SELECT space, name, position FROM factbus.backfills ORDER BY name, space")
    return [Step(*row) for row in found]


async def advance(transaction: Transaction, step: Step, position: str | None, count: int) -> bool:
    """Record a step, and return False if another worker was first. A `position` of None ends the backfill."""
    change: LiteralString = (
        "DELETE FROM factbus.backfills"
        if position is None
        else "UPDATE factbus.backfills SET position = %(new)s, done = least(done + %(count)s, total)"
    )
    found = await transaction.rows(
        f"{change} WHERE (space, name, position) = (%(space)s, %(name)s, %(old)s) RETURNING 1",
        name=step.name,
        old=step.position,
        new=position,
        count=count,
    )
    return bool(found)


async def progress(space: Space) -> list[Backfill]:
    found = await space.rows(
        "SELECT name, done, total FROM factbus.backfills WHERE space = %(space)s ORDER BY name"
    )
    return [Backfill(*row) for row in found]
