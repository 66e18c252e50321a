"""`factbus`, with an extractor that raises on one word and kills its process on another."""

import os
import signal
import sys

from cli.main import main
from language.builtin import BuiltinExtractor

_extract = BuiltinExtractor.extract


async def _poisoned(self, turns, known):
    if "hemlock" in turns[0].text:
        os.kill(os.getpid(), signal.SIGKILL)
    if "nettle" in turns[0].text:
        raise ValueError(turns[0].text)
    return await _extract(self, turns, known)


if __name__ == "__main__":
    BuiltinExtractor.extract = _poisoned
    sys.exit(main())
