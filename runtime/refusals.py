"""Errors of a server that is up, which waiting will not cure."""

import time

from factbus.errors import Unavailable
from runtime.logs import log

QUIET_SECONDS = 60

_logged_at: dict[str, float] = {}


class Refused(Unavailable):
    """Postgres or Redis refuses a command, and will until someone mends its set-up or its data."""


def refused(reason: str) -> Refused:
    """Also logs the reason, though not every time: whoever meets it is likely to try again."""
    now = time.monotonic()
    for stale in [known for known, at in _logged_at.items() if now - at > QUIET_SECONDS]:
        del _logged_at[stale]
    if reason not in _logged_at:
        _logged_at[reason] = now
        log.error("refused", reason=reason)
    return Refused(reason)
