"""Makes a database ready for `factbus up`."""

import asyncio

from storage import tokens
from storage.database import Database
from storage.migrate import migrate


def prepare(database_url: str, token: str | None) -> str:
    """Migrate, and return an admin token: this one, if it still works."""
    migrate(database_url)
    return asyncio.run(_admin_token(database_url, token))


async def _admin_token(database_url: str, token: str | None) -> str:
    async with Database(database_url) as database:
        if token and any(await tokens.callers(database, [token])):
            return token
        return await tokens.create(database, "default", "operator", "admin")
