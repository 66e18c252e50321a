"""The pause before trying again. The server uses it too."""

import asyncio
import random


class Backoff:
    """Pauses that double up to `longest`. Each is shortened at random, so that callers do not retry in step."""

    def __init__(self, first: float = 0.05, longest: float = 1) -> None:
        self._first = self._pause = first
        self._longest = longest

    def next(self) -> float:
        pause, self._pause = self._pause, min(self._pause * 2, self._longest)
        return pause * random.uniform(0.5, 1)

    async def sleep(self) -> None:
        await asyncio.sleep(self.next())

    def reset(self) -> None:
        """Call it after a success."""
        self._pause = self._first
