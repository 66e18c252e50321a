"""Cuts a text into the sentences that can be shown alone, and tells prose from pasted code."""

import re
from functools import lru_cache

from language.sentences import sentences

LONGEST_TEXT = 6000  # characters; what comes later is found by its keywords alone
LONGEST_PASSAGE = 300
SHORTEST_PASSAGE = 16  # a shorter sentence is read with its neighbour
MOST_PASSAGES = 16

_INLINE_CODE = re.compile(r"`[^`]*`")
_SYMBOL = re.compile(r"[{}\[\]<>=;|\\_$#^~]|\w\(|\w[.:/]\w")
_CODE_EDGE = re.compile(r"^[})\]]|[{(\[;}]$")


@lru_cache(maxsize=2048)
def passages(text: str) -> tuple[str, ...]:
    """The text's sentences without its code, unless it has nothing else."""
    said = [one for part in text[:LONGEST_TEXT].split("```") for one in sentences(part)]
    found: list[str] = []
    for sentence in [one for one in said if not is_code(one)] or said:
        for piece in _pieces(sentence):
            if found and min(len(found[-1]), len(piece)) < SHORTEST_PASSAGE:
                found[-1] += f" {piece}"
            else:
                found.append(piece)
    # The end of a long message is where people say what they want.
    half = MOST_PASSAGES // 2
    return tuple(found if len(found) <= MOST_PASSAGES else found[:half] + found[-half:]) or (
        text[:LONGEST_PASSAGE],
    )


def is_code(line: str) -> bool:
    prose = _INLINE_CODE.sub("x", line)
    symbols = len(_SYMBOL.findall(prose)) + 2 * bool(_CODE_EDGE.search(prose))
    return (
        symbols > 0
        and 3 * symbols >= len(prose.split()) + 3 * prose.endswith((".", "?", "!"))
        and prose.isascii()
    )


def _pieces(sentence: str) -> list[str]:
    """A long sentence, cut at a comma or else a space."""
    pieces = []
    while len(sentence) > LONGEST_PASSAGE:
        ends = (sentence.rfind(gap, LONGEST_PASSAGE // 2, LONGEST_PASSAGE) + 1 for gap in (", ", "，", " "))
        end = next(filter(None, ends), LONGEST_PASSAGE)
        pieces.append(sentence[:end].strip())
        sentence = sentence[end:].strip()
    return [*pieces, sentence]
