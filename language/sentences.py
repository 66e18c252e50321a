"""Cuts text into sentences, in any script."""

import re

_END = re.compile(
    r"[.!?…。！？؟।\n]"  # with one class in front, the search skips to it
    r"""(?:(?<=[.!?…])["'”’)]?\s+|(?<![.!?…])[。！？」”\s]*|(?<=[?!])(?=[A-ZÄÖÜ][a-zäöü]))"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:mrs?|ms|dr|prof|st|mt|vs|approx|apt|ext|e\.g|i\.e|jan|feb|aug|sept?|oct|nov|dec)"
    r"|(?-i:(?<![\w.'’])[A-HJ-Z]))$",
    re.I,
)
# "Hauptstr. 41" and "12. März". Two sentences that are taken for one lose nothing.
_INSIDE_FIGURES = re.compile(r"\. \d|(?<=\d)\. (?:jan|feb|märz|apr|mai\b|ju[nl]i|aug|sep|okt|nov|dez)", re.I)


def sentences(text: str) -> list[str]:
    """The sentences of a text, each with its closing punctuation."""
    found = []
    start = 0
    for end in _END.finditer(text):
        stop = end.start()
        if end[0] == ". " and _continues(text, stop):
            continue
        found.append(text[start : end.end()].strip())
        start = end.end()
    found.append(text[start:].strip())
    return [sentence for sentence in found if sentence]


def _continues(text: str, stop: int) -> bool:
    if text[max(0, stop - 3) : stop] in ("a.m", "p.m"):
        return text[stop + 2 : stop + 3].islower()
    if _INSIDE_FIGURES.match(text, stop):
        return True
    return _ABBREVIATION.search(text, max(0, stop - 6), stop) is not None
