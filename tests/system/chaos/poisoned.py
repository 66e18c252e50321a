"""`factbus`, with an extractor that raises on one word and kills its process on another."""

import os
import signal
import sys

from cli.main import main
from language.builtin import read_turn
from workers import extract


def _poisoned(turn):
    if "hemlock" in turn.text:
        os.kill(os.getpid(), signal.SIGKILL)
    if "nettle" in turn.text:
        raise ValueError(turn.text)
    return read_turn(turn)


if __name__ == "__main__":
    extract.read_turn = _poisoned
    sys.exit(main())
