"""Makes a database ready for this version: its schema, and then the data that SQL cannot convert."""

import asyncio

from storage import backfills
from storage.database import Database
from storage.migrate import migrate


def upgrade(database_url: str) -> list[str]:
    """Returns the migrations that were applied. Any number of processes may do this at once."""
    applied = migrate(database_url)
    asyncio.run(_repair(database_url))
    return applied


async def _repair(database_url: str) -> None:
    async with Database(database_url) as database:
        for step in await backfills.next_steps(database):
            if step.name == "repair":
                from workers.resolver.repair import repair_space
                from workers.resolver.unit_of_work import UnitOfWork

                # Its changes reach the facts stream with the next write, or the next sweep.
                async with database.write(step.space) as transaction:
                    if await backfills.advance(transaction, step, None, 0):
                        await repair_space(work := UnitOfWork(transaction))
                        await work.flush()
