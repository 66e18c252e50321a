"""`factbus`, with a bug for the checker to catch: claims are acknowledged before they are committed."""

import sys

from bus import keys
from bus.consumer import Consumer
from cli.main import main

_attempt = Consumer._attempt


async def _acknowledge_first(self, items, attempt=1):
    if self._stage.stream == keys.CLAIMS:
        await self._finish([(held.entry, None) for held in items])
    await _attempt(self, items, attempt)


if __name__ == "__main__":
    Consumer._attempt = _acknowledge_first
    sys.exit(main())
