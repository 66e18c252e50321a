"""Keeps a process away from a schema that a newer Factbus has migrated."""

from typing import LiteralString

import migrations
from factbus.errors import Unavailable

NEWEST: LiteralString = "(SELECT max(name) FROM factbus.migrations)"
"""An expression for `check`, so that a query which is made anyway can also read the schema's version."""


class NewerSchema(Unavailable):
    """Work waits, since a newer process will do it."""


def check(newest: str) -> None:
    if newest > migrations.NAMES[-1]:
        raise NewerSchema(f"the database was migrated by a newer Factbus ({newest}): upgrade this one")
