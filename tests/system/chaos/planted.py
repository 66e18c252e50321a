"""`factbus`, with bugs for the checker to catch. The first argument says which."""

import sys

from bus import keys
from bus.consumer import Consumer
from cli.main import main
from storage.database import Space
from workers.resolver import removal

_attempt, _runs = Consumer._attempt, Space.runs


async def _acknowledge_first(self, items, attempt=1):
    if self._stage.stream == keys.CLAIMS:
        await self._finish([(held.entry, None) for held in items])
    await _attempt(self, items, attempt)


def _runs_with_group_replies(self, query, **params):
    """A person's direct chats get what the assistant said to them in groups."""
    return _runs(self, query.replace("(chat = home OR NOT assistant)", "true"), **params)


async def _leave_echoes(*_, **__):
    return []


if __name__ == "__main__":
    if sys.argv.pop(1) == "ack":
        Consumer._attempt = _acknowledge_first
    else:
        Space.runs, removal.remove_echoes = _runs_with_group_replies, _leave_echoes
    sys.exit(main())
