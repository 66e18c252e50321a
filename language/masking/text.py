"""Runs every rule over a text.

Every message passes through here, so a cheap test guards each rule. To stay linear, a rule reads only a
bounded stretch around a literal, and never gives back an unbounded run.
"""

import re
from collections.abc import Iterable, Iterator

from language.masking.assignments import assigned
from language.masking.cards import cards
from language.masking.commands import command_secrets
from language.masking.looks import MASK, Span
from language.masking.names import mentions
from language.masking.phrases import LONGEST_WORD
from language.masking.prose import stated, unnamed
from language.masking.shapes import issued_keys, web_secrets
from language.words import lowered

_REST_OF_WORD = re.compile(r"[\w+/=.~-]+")


def mask(text: str, name: str = "") -> str:
    """The text with each secret replaced. `name` is the key that it is the value of, if any."""
    low = lowered(text)
    spans = [
        *issued_keys(text),
        *web_secrets(text),
        *cards(text, name),
        *command_secrets(text, low),
        *unnamed(text, low),
        *_named(text),
    ]
    return hidden(text, spans) if spans else text


def hidden(text: str, spans: Iterable[Span]) -> str:
    """The text with these stretches masked. Those that overlap become one."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join(parts) + text[done:]


def _named(text: str) -> Iterator[Span]:
    found, done = list(mentions(text)), 0
    # Characters to read after a name. A text with so many is a log, whose values stand close to their names.
    reach = 200 if len(found) <= 100 else 32
    for position, mention in enumerate(found):
        if mention.start < done:  # inside the last secret
            continue
        spans = assigned(text, mention)
        if spans is None:
            # A name's words end at the next name, unless that is a vaguer one: "the password for the key safe".
            rivals = (
                one for one in found[position + 1 : position + 3] if one.name.needs <= mention.name.needs
            )
            ceiling = min([mention.end + reach, *(rival.end for rival in rivals)])
            floor = max(mention.start - reach // 2, found[position - 1].end if position else 0)
            spans = list(stated(text, mention, floor, ceiling))
        for start, end in spans:
            if end - start > LONGEST_WORD - 10 and (rest := _REST_OF_WORD.match(text, end)):
                end = rest.end()
            done = max(done, end)
            yield start, end
