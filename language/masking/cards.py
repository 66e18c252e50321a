"""Card numbers. One id in ten passes the Luhn check, so the words before a number count too."""

import re
from collections.abc import Iterator

from language.masking.looks import Span
from language.masking.names import name_parts
from language.masking.vocabulary import PLAIN, WORDS

_MANY_DIGITS = re.compile(r"\d{4}[ .\xa0-]{0,2}\d{4}")
_NUMBER = re.compile(
    r"(?<![0-9A-Za-z_+/])(?<![0-9A-Za-z][.-])(?<![A-Z]{2}\d\d )"  # nor in a URL, a longer id or an IBAN
    r"(?:\d{13,19}|\d{4}(?P<gap>[ .\xa0-]|  )(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{3,4}|\d{6}(?P=gap)\d{4,5}))"
    r"(?![0-9A-Za-z_]|[.-]\d)"
)
_USUAL = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}")
# Cards of these lengths are far rarer than phone numbers and other ids.
_RARE = re.compile(r"4\d{12}|3[0689]\d{12}|(?:4\d|35|6[0245])\d{15,17}")
_WORD = re.compile(r"\w+|#")
_NUMBER_WORDS = ("number", "no", "nr", "num", "id", "code", "#")
_EXPIRY = re.compile(r"[\s,;|]{1,3}(?:(?i:exp|cv[vc])|[01]\d/\d\d)")
_CONTEXT = 60  # characters


def cards(text: str, name: str = "") -> Iterator[Span]:
    """`name` is the key that the text is the value of."""
    if not _MANY_DIGITS.search(text):
        return
    for match in _NUMBER.finditer(text):
        digits = "".join(str(int(char)) for char in match[0] if char.isdecimal())
        usual = _USUAL.fullmatch(digits)
        if not (usual or _RARE.fullmatch(digits)) or not _passes_luhn(digits):
            continue
        before = text[max(0, match.start() - _CONTEXT) : match.start()] or name
        said = _WORD.findall(" ".join(name_parts(before)))
        if _EXPIRY.match(text, match.end()) or (
            not _names_another_number(said, grouped=bool(match["gap"]))
            and (usual or match["gap"] or names_card(f"{name} {before}"))
        ):
            yield match.span()


def names_card(text: str) -> bool:
    return not WORDS["card"].isdisjoint(_WORD.findall(" ".join(name_parts(text))))


def _names_another_number(said: list[str], grouped: bool) -> bool:
    """Whether these words end as "order", "the claim number is" or `user_id` do."""
    *_, earlier, before, noun, last = ["", "", "", "", *(word for word in said if word not in ("is", "was"))]
    if last in _NUMBER_WORDS:
        return last == "id" or (noun not in WORDS["card"] and noun not in PLAIN and noun != "")
    if grouped:  # written as a card's is, so a bare noun does not outweigh that
        return False
    # In "my card for the booking:", the booking is only what the card is for.
    is_purpose = noun in WORDS["preposition"] or (before in WORDS["preposition"] and noun in PLAIN)
    return last in WORDS["numbered"] and not is_purpose and WORDS["card"].isdisjoint((earlier, before, noun))


def _passes_luhn(digits: str) -> bool:
    return (
        sum(sum(divmod(int(digit) * (1 + i % 2), 10)) for i, digit in enumerate(reversed(digits))) % 10 == 0
    )
