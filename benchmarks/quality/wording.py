"""python -m benchmarks.quality.wording [--show]

Scores masking and the filter on the model-written lines in `cases/`, with no server. In a line, `¶` is a line
break, `¦` separates the turns of a chat, `key => value` is a tool's value, and `{odd}` is an invented secret.
"""

import asyncio
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.quality.run import report
from factbus import Message
from language.masking import mask, mask_value
from language.masking.dialogue import hide_answers
from language.noise.filter import noise_reason
from memory.drafts import Said

NOW = datetime(2026, 3, 3, tzinfo=UTC)
# Joined here, so that no file holds what looks like a live key.
FAKES = {
    "word": "marzipan",
    "phrase": "violet otter canyon",
    "odd": "notreal42",
    "strong": "N0t#Real" + "9x",
    "pin": "7305",
    "pin6": "730518",
    "cvv": "737",
    "token": "Fak3" * 3 + "n0tR3al" * 2,
    "hex": "0badc0de" * 4,
    "commit": "0badc0de" * 5,
    "card": "4242" * 4,
    "spaced_card": " ".join(["4242"] * 4),
    "openai": "sk-" + "Fake0" * 9,
    "github": "ghp" + "_" + "Fake" * 9,
    "aws": "AKIA" + "FAKE" * 4,
    "jwt": ".".join(["eyJ" + "Fake" * 4] * 3),
}
PLACEHOLDER = re.compile(rf"\{{({'|'.join(FAKES)})\}}")


class Records:
    def __init__(self) -> None:
        self._marks: dict[str, list[bytes]] = defaultdict(list)

    async def load(self, chats: Collection[str]) -> dict[str, list[bytes]]:
        return {chat: self._marks[chat] for chat in chats}

    async def add(self, marks: Mapping[str, Sequence[bytes]], most: int) -> None:
        for chat, new in marks.items():
            self._marks[chat] += new


def main() -> None:
    for measure, file, is_wrong in (
        ("Secrets: missed", "secrets", _leaks),
        ("Harmless look-alikes: changed", "harmless", lambda line: _masked(line) != _filled(line)),
        (
            "Short meaningful messages: dropped",
            "meaningful",
            lambda line: noise_reason(Said(line, NOW, "a:b")),
        ),
    ):
        lines = (Path(__file__).parent / "cases" / f"{file}.txt").read_text("utf-8").splitlines()
        wrong = [line for line in lines if is_wrong(line)]
        report(measure, (line in wrong for line in lines))
        if "--show" in sys.argv:
            print(*(f"    {line}\n" for line in wrong), sep="", end="")


def _leaks(line: str) -> bool:
    """Whether any word of any of its secrets is left."""
    masked = _masked(line)
    return any(word in masked for name in PLACEHOLDER.findall(line) for word in FAKES[name].split())


def _filled(line: str) -> str:
    return PLACEHOLDER.sub(lambda name: FAKES[name[1]], line).replace("¶", "\n")


def _masked(line: str) -> str:
    key, is_value, value = _filled(line).partition(" => ")
    if is_value:
        return f"{key} => {mask_value(value, key)}"
    records, turns = Records(), []
    for n, said in enumerate(_filled(line).split(" ¦ ")):
        text = said.removeprefix("bot: ")
        message = Message(channel="c", sender="ana", text=mask(text), at=NOW + timedelta(seconds=5 * n))
        message.role = "user" if text == said else "assistant"
        asyncio.run(hide_answers([(str(n), message)], records))
        turns.append(said.removesuffix(text) + (message.text or ""))
    return " ¦ ".join(turns)


if __name__ == "__main__":
    main()
