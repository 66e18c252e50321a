"""The words of a reply that may be the secret that was asked for, and of a turn that repeats it."""

import re
from collections.abc import Collection, Iterator, Sequence

from language.masking.looks import Look, Span, is_literal, is_strong, look
from language.masking.names import PASSWORD, mentions
from language.masking.phrases import Word, before, phrase, words_in
from language.masking.requests import Request
from language.masking.vocabulary import GRAMMAR, PLAIN, WORDS, is_plain
from language.noise.smalltalk import SMALL_WORDS, small_talk
from language.words import UNSPACED, whole_words

_LONGEST_REPLY = 1000  # characters that are read
_UNSPACED_SCRIPT = re.compile(f"[{UNSPACED}]")
_ASCII_RUN = re.compile(r"[!-~]{4,}")
_STANDS_OUT = re.compile(
    r"""\d[ -]?\d[ -]?\d|\d[^\W\d]{3}|[^\W\d]\d|[@#$%^&*+=~"“‘`]|\w[!?]\w|[_.-]\d|(?<!\w)'"""
    r"|(?:^|[,.:!] )[a-z]{4,}(?:[,.!]| \(|$)"
)
_OFFERS = re.compile(
    rf"\b(?:(?:it|that|one|here|this|mine)(?:['’]?s| is| was| \w+ be)|{'|'.join(WORDS['use'] | WORDS['guess'])})\b"
)
_OFFERING = WORDS["link"] | WORDS["use"] | WORDS["guess"]
_SAYS_NOTHING = frozenset(whole_words(" ".join(PLAIN))) | SMALL_WORDS
_DIGITS = re.compile(r"(?<![\w.:/+-])\d(?:[ -]?\d){2,9}(?![\w:/-]|\.\d)")


def answer(text: str, asked: Request, *, expected: bool) -> list[Span]:
    """The secrets in a reply. When none is `expected`, as after one was given, only a bare one counts."""
    if not _may_hold_answer(text[:_LONGEST_REPLY]):
        return []
    words = words_in(text, 0, _LONGEST_REPLY)
    if asked == "code":
        return list(_codes(text, words, expected))
    if _UNSPACED_SCRIPT.search(text, 0, _LONGEST_REPLY):
        runs = _ASCII_RUN.finditer(text, 0, _LONGEST_REPLY)
        return [run.span() for run in runs if expected and look(run[0]) >= Look.ODD]
    odd = [n for n, word in enumerate(words) if _is_odd(word)]
    if not expected:
        is_bare = (
            len(odd) == 1 and _is_chatter(text, words[: odd[0]]) and _is_chatter(text, words[odd[0] + 1 :])
        )
        odd = [n for n in odd if is_bare or is_strong(words[n].text)]
    if found := [words[n] for n in odd if is_strong(words[n].text) or not _is_labelled(words, n)]:
        return [(word.start, word.end) for word in found]
    return list(_plain_password(text, words)) if asked == "password" and expected else []


def _may_hold_answer(text: str) -> bool:
    """A quick test that most messages fail: something stands out or is offered, or one phrase is all it says."""
    if _STANDS_OUT.search(text) or _OFFERS.search(text.lower()):
        return True
    said = whole_words(text)
    own = [n for n, word in enumerate(said) if word not in _SAYS_NOTHING]
    # A wallet's seed has a few plain words among its twelve.
    return len(said) == 1 or (bool(own) and own[-1] - own[0] < len(own) + (3 if len(own) >= 10 else 0))


def _is_odd(word: Word) -> bool:
    return (len(word.text) >= 12 or not word.text.isalpha()) and look(word.text) >= Look.ODD


def echo(text: str, lengths: Collection[int]) -> list[Span]:
    """Where a turn repeats a secret, of which only the length is known. A length of 0 is not known either."""
    return [
        (start, end)
        for start, end, is_odd in (_cited(text) if lengths else ())
        if len(text[start:end].rstrip("!")) in lengths or (is_odd and 0 in lengths)
    ]


def may_echo(text: str) -> bool:
    return any(_cited(text))


def _cited(text: str) -> Iterator[tuple[int, int, bool]]:
    """The stretches that a turn may be repeating, and whether each looks like a password."""
    words = words_in(text, 0, _LONGEST_REPLY)
    for position, word in enumerate(words):
        if word.quoted or not word.text.isalpha():
            if (seen := look(word.text)) and not _is_labelled(words, position):
                yield word.start, word.end, seen >= Look.ODD
        elif not is_plain(word.low) and _is_set_apart(words, position):
            yield from ((word.start, last.end, False) for last in words[position : phrase(words, position)])


def _is_set_apart(words: Sequence[Word], position: int) -> bool:
    """Whether an ordinary word is being cited, as in "set it to X" or "Got it: X"."""
    if position == 0:
        return len(words) > 1 and words[1].low in ("is", "it", "was", "works", "worked", "didn't")
    last = words[position - 1]
    if last.low == "to":
        return any(word.low in WORDS["change"] for word in words[max(0, position - 6) : position])
    if last.then in (":", ","):
        return last.then == ":" or words[position].text.islower()
    return (
        last.low in ("is", "was", "it's", "as", "with", "tried", "saved", "got") or last.low in WORDS["use"]
    )


def _codes(text: str, words: Sequence[Word], expected: bool) -> Iterator[Span]:
    starts = {word.start: position for position, word in enumerate(words)}
    for digits in _DIGITS.finditer(text, 0, _LONGEST_REPLY):
        if (position := starts.get(digits.start())) is None or _is_labelled(words, position):
            continue
        after = [word for word in words[position:] if word.start >= digits.end()]
        if after and not words[position].then and not is_plain(after[0].low):  # a count of something
            continue
        if expected or (_is_chatter(text, words[:position]) and _is_chatter(text, after)):
            yield digits.span()


def _is_labelled(words: Sequence[Word], position: int) -> bool:
    """Whether the reply says that a word is something else: "my flight is BA2490", "on db-1742"."""
    if (at := before(words, position)) < 0 or words[at].then not in ("", ":"):
        return False
    tie = words[at]
    if tie.low in ("for", "on", "at", "in", "of", "from", "user", "username") or tie.low in WORDS["numbered"]:
        return True
    if tie.low not in WORDS["link"] or tie.low in WORDS["pronoun"] or at < 2:
        return False
    subject = words[at - 1].low
    is_other = not is_plain(subject) and subject not in ("code", "one") and not any(mentions(subject))
    return is_other and any(word.low in WORDS["determiner"] for word in words[max(0, at - 3) : at])


def _plain_password(text: str, words: Sequence[Word]) -> Iterator[Span]:
    """A password of ordinary words counts when the reply offers nothing else: "sure thing, it's sunshine"."""
    for first, word in enumerate(words[:12]):
        is_denied = first > 0 and words[first - 1].low in WORDS["negation"] and not words[first - 1].then
        if word.low in GRAMMAR or word.low in _OFFERING or is_denied:
            continue
        if word.quoted and is_literal(word.text) and word.low not in PLAIN:
            yield word.start, word.end
            return
        end = phrase(words, first)
        span = word.start, words[end - 1].end
        said, run = text[slice(*span)], words[first:end]
        if len(run) < 4 and any(one.low in PLAIN for one in run):
            continue
        is_alone = text.strip().isalpha()  # "darling" is no description then
        if (
            len(said) < 4
            or not (is_alone or PASSWORD.fits(said))
            or small_talk(text[: span[1]].lower())
            or small_talk(said.lower())
        ):
            continue
        at = before(words, first)
        is_offered = at >= 0 and (words[at].low in _OFFERING)
        if is_offered and word.text.istitle() and words[at].low in WORDS["use"]:  # "I use Bitwarden"
            return
        is_offered = is_offered and not _is_labelled(words, first) and words[at].low not in ("are", "were")
        is_remarked_on = text.startswith(" (", span[1])  # "sunshine (all lower case)"
        lead, rest = words[:first], [] if is_remarked_on else words[end:]
        if is_offered and (run[-1].then or _is_chatter(text, rest[:2])):
            yield span
            return
        starts_clause = not lead or bool(lead[-1].then) or bool(small_talk(text[: word.start].lower()))
        ends_clause = not rest or bool(run[-1].then) or bool(small_talk(text[span[1] :].lower()))
        # Among other remarks, one word in lower case is not a name or a place.
        is_odd_one_out = len(run) == 1 and said.islower() and len(words) <= 12
        if (
            starts_clause
            and ends_clause
            and (is_odd_one_out or (_is_chatter(text, lead) and _is_chatter(text, rest)))
        ):
            yield span
            return


def _is_chatter(text: str, words: Sequence[Word]) -> bool:
    """Whether each clause of these words is small talk, or says nothing of its own."""
    start = 0
    for end, word in enumerate(words, 1):
        if word.then or end == len(words):
            clause, start = words[start:end], end
            if not all(is_plain(one.low) for one in clause) and not small_talk(
                text[clause[0].start : word.end].lower()
            ):
                return False
    return True
