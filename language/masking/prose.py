"""A secret that a sentence gives away: "the password will be X", "use X for the password".

The closer a word is tied to the secret's name, the less it has to look like a secret. Any word counts in
"my password is X"; an odd one in "I reset my password, it's X"; and a strong one anywhere in the sentence.
"""

import re
from collections.abc import Iterator, Sequence

from language.masking.looks import Look, Span, is_literal, is_strong, look
from language.masking.names import PASSWORD, Mention, Name, secret_name
from language.masking.phrases import Word, before, phrase, words_in
from language.masking.vocabulary import GRAMMAR, PLAIN, WORDS, is_plain

_LINK, _PREPOSITION, _DETERMINER = WORDS["link"], WORDS["preposition"], WORDS["determiner"]
_WHICH_ONE = WORDS["qualifier"] | WORDS["account"]
_MOST_WORDS = 16
_NAME_GAP = re.compile(r"""(?:\\?["'`](?!s\b)|\*\*?)?(?P<then>[ \t]?[:：]\*{0,2}|[.,;!?)]*+)\s*+""")
_BEFORE_VERB = ("will", "would", "should", "that", "which", "it")
_AFTER_NAME = ("'s", "’s", "：", "，")
_CODE = re.compile(r"[=:'(){}\[\]\\]|^[*-]|[A-Za-z]\w\.[a-z]{3}")
_UNSPACED = re.compile(
    rf"(?:{'|'.join(WORDS['unspaced_password'])})(?:[是为為改成了はがをคือ는은]{{0,3}})[ :：=「“]{{0,3}}([!-~]{{4,}}+)"
)
_SIGNS_IN = re.compile(r"\b(?:log ?in|sign in) (?:as|with|using) |/user:")
_PAIR = re.compile(
    rf"(?:\b(?:{'|'.join(WORDS['login'])}|log ?in with|sign in with)\b|\buser(?:name)? ?(?:/|and|&) ?pass(?:word)?\b)"
    r"(?: for(?: [\w.-]{1,40}){1,3}?)?(?: (?:is|are))?:?\s{1,4}"
    r"[\w.@+-]{1,64}(?: ?/ ?|:| and )(?P<secret>[^\s/]{4,64})(?!\S)"
)


def stated(text: str, mention: Mention, floor: int, ceiling: int) -> Iterator[Span]:
    """The secrets around a name. Only the text between `floor` and `ceiling` is about this name."""
    gap = _NAME_GAP.match(text, mention.end)
    assert gap
    is_last = gap.end() == len(text)
    if not (is_last or gap[0][-1:].isspace() or ":" in gap[0] or text.startswith(_AFTER_NAME, mention.end)):
        return  # the name is part of something longer, such as a path
    then = gap["then"].strip(" \t*").replace("：", ":") or ("\n" if "\n" in gap[0] else "")
    noun = Word(mention.start, mention.end, mention.word, mention.word.lower(), False, then)
    later = words_in(text, gap.end(), ceiling)
    if (name := _as_head(mention.name, noun, later)) is None:
        return
    floor = max(floor, text.rfind("\n", floor, mention.start))
    earlier = words_in(text, floor, mention.start)
    earlier = _sentence([word for word in earlier if word.end <= mention.start])
    yield from _before_name(earlier, name)
    yield from _after_name(text, earlier, [noun, *later], name)


def unnamed(text: str, low: str) -> Iterator[Span]:
    """Passwords after a noun that is no word of its own, and beside a user's name: "login: ana / X"."""
    if not text.isascii():
        yield from (match.span(1) for match in _UNSPACED.finditer(text) if is_literal(match[1]))
    if "log" in low or "cred" in low or "user" in low or "sign in" in low:
        for match in _SIGNS_IN.finditer(low):
            words = words_in(text, match.end(), match.end() + 60)
            yield from (span for span in _strong(words) if not text[slice(*span)].isalnum())
        for match in _PAIR.finditer(low):
            word = words_in(text, match.start("secret"), match.start("secret") + 1)
            if word and look(word[0].text) >= Look.ODD:
                yield word[0].start, word[0].end


def _as_head(name: Name, noun: Word, later: Sequence[Word]) -> Name | None:
    """What is left of the name once the next word is known: "the password manager" is no password."""
    if noun.then or not later or later[0].quoted or not later[0].text.isalpha():
        return name
    following = later[0].low
    if following in GRAMMAR or (following in WORDS["change"] and later[1:] and later[1].low == "to"):
        return name
    if following in WORDS["attribute"] and following not in WORDS["account"]:
        return None
    if len(later) == 1 or later[0].ends_sentence or following in _WHICH_ONE:
        return name
    return name if is_plain(following) else name.at_least(Look.ODD)


def _sentence(earlier: list[Word]) -> list[Word]:
    starts = [position + 1 for position, word in enumerate(earlier) if word.ends_sentence]
    return earlier[max(starts, default=0) :]


def _opening(earlier: Sequence[Word]) -> int:
    """Where the name's phrase starts: at "the" in "use X for the new wifi password"."""
    start = len(earlier)
    while start and len(earlier) - start < 4 and not earlier[start - 1].then:
        if earlier[start - 1].low in _DETERMINER:
            return start - 1
        if earlier[start - 1].low in GRAMMAR:
            break
        start -= 1
    return start


def _before_name(earlier: Sequence[Word], name: Name) -> Iterator[Span]:
    opening = _opening(earlier)
    tie = before(earlier, opening)
    if tie >= 1 and earlier[tie - 1].low == "make" and name.at_least(Look.ODD).fits(earlier[tie].text):
        yield earlier[tie].start, earlier[tie].end
    if tie >= 1:
        place = tie - 1
        while place and earlier[place].low in _BEFORE_VERB:
            place -= 1
        value, how = earlier[place], earlier[tie].low
        used = place > 0 and earlier[place - 1].low in WORDS["use"]
        if _CODE.search(value.text) or how == "=":
            return
        if how in _LINK or how == "as" or (how in ("for", "with") and used):
            # A word in lower case, since "use Bitwarden for the password" names a product.
            is_definite = opening < len(earlier) and earlier[opening].low not in ("a", "an")
            stands_out = value.quoted or value.text.isdigit()
            is_bare = (used or place == 0) and value.text.islower() and not value.then
            if name.at_least(Look.WORD if is_definite and (stands_out or is_bare) else Look.ODD).fits(
                value.text
            ):
                yield value.start, value.end
    if name.needs <= Look.LONG_WORD and not name.digits:
        yield from _strong(earlier)


def _after_name(text: str, earlier: Sequence[Word], words: Sequence[Word], name: Name) -> Iterator[Span]:
    """`words` starts with the name itself."""
    changes = any(word.low in WORDS["change"] for word in earlier)
    own_clause, sentences = True, 0  # in its own clause, a verb can only be the name's
    direct = name if _is_subject(earlier) else name.at_least(Look.ODD)
    for position in range(1, min(len(words), _MOST_WORDS)):
        word, last = words[position], words[position - 1]
        sentences += last.ends_sentence and last.then[0] != ":"
        changes = changes or last.low in WORDS["change"]
        if sentences > 1:
            break
        if word.low in WORDS["filler"] or word.low in _LINK:
            own_clause = own_clause and last.then in ("", ":")
            continue
        tie = words[at := before(words, position)]
        needs = None
        if tie.low in _LINK or (tie.then[:1] == ":" and (own_clause or tie.low in PLAIN)):
            is_referred_to = tie.low in WORDS["pronoun"] or (at and words[at - 1].low in WORDS["pronoun"])
            if own_clause and not is_referred_to:
                needs = (
                    direct.at_least(Look.ODD)
                    if tie.then[:1] not in ("", ":") or tie.low in ("are", "were")
                    else direct
                )
            elif is_referred_to or tie.low not in _LINK:
                needs = name.at_least(Look.ODD)
            own_clause = own_clause and word.low in WORDS["change"]  # "was changed to"
        elif changes and not sentences and tie.low in ("to", "from"):
            needs = name if tie.low == "to" and own_clause else name.at_least(Look.ODD)
        elif at == 0 and not tie.then:
            is_login = _is_login(earlier) and _stands_alone(words, position)
            if tie.low == "pin code" and len(word.text) == 6:  # as an address in India ends
                break
            is_figure = word.text.isdigit() and _stands_alone(words, position)
            needs = name if word.quoted or is_login or is_figure else name.at_least(Look.ODD)
        elif (tie.then and own_clause and _stands_alone(words, position)) or tie.low in WORDS["use"]:
            needs = name.at_least(Look.ODD)
        if needs and word.text.isdigit() and tie.low in _LINK and not sentences:
            needs = name  # nothing is described by a long number
        if needs and (span := _value(text, words, position, needs)):
            yield span
        own_clause = own_clause and not last.then and word.low not in WORDS["conjunction"]
    if name.needs <= Look.LONG_WORD and not name.digits:
        ends = next((n for n, word in enumerate(words) if word.ends_sentence), _MOST_WORDS)
        yield from _strong(words[: ends + 1], start=1)


def _is_subject(earlier: Sequence[Word]) -> bool:
    """Not so in "the trouble with my password is …", "sharing a password is …" or "wrong password: …"."""
    opening = _opening(earlier)
    if any(word.low in ("a", "an") or word.low in WORDS["failure"] for word in earlier[opening:]):
        return False
    if opening == 0 or earlier[opening - 1].then:
        return True
    governor = earlier[opening - 1].low
    if governor == "with":  # but "log in with password: …" gives one
        return opening == len(earlier)
    return governor not in ("about", "of", "for", "in", "on") and not governor.endswith("ing")


def _is_login(earlier: Sequence[Word]) -> bool:
    """Whether the words before "password" are those of "user ana password X" or "log in with password X"."""
    *_, account, user = ["", "", *(word.low for word in earlier if word.low != "and")]
    return user == "with" or (account in WORDS["account"] and user not in PLAIN)


def _stands_alone(words: Sequence[Word], position: int) -> bool:
    return bool(words[position].then) or position + 1 == len(words) or words[position + 1].low in GRAMMAR


def _value(text: str, words: Sequence[Word], position: int, name: Name) -> Span | None:
    word = words[position]
    if name.digits:
        if not word.then and words[position + 1 :] and name.fits(text[word.start : words[position + 1].end]):
            position += 1  # written in two groups
        span = word.start, words[position].end
        is_count = name.needs > Look.WORD and not _stands_alone(words, position)
        return span if name.fits(text[slice(*span)]) and not is_count else None
    if name != PASSWORD and _CODE.search(word.text.rstrip("=")) and look(word.text) < Look.DIGEST:
        return None
    if word.quoted:
        fits = is_literal(word.text) and word.low not in PLAIN if name == PASSWORD else name.fits(word.text)
        return (word.start, word.end) if fits else None
    if look(word.text) >= Look.ODD or name != PASSWORD:
        return (word.start, word.end) if name.fits(word.text) else None
    end = phrase(words, position)
    run = words[position:end]
    # The run is the start of something else: "part of the handbook", `min_length: 8`, "twelve words long".
    continues = not run[-1].then and words[end:] and words[end].low in ("of", "than", *_DETERMINER, *_LINK)
    if continues or run[-1].then[:1] == ":" or word.low in GRAMMAR:
        return None
    if (len(run) < 4 and any(is_plain(one.low) for one in run)) or (run[1:] and secret_name(run[-1].text)):
        return None
    return (word.start, run[-1].end) if name.fits(text[word.start : run[-1].end]) else None


def _strong(words: Sequence[Word], start: int = 0) -> Iterator[Span]:
    for position in range(start, len(words)):
        word = words[position]
        is_a_place = position > 0 and words[position - 1].low in ("for", "of", "on", "at", "in")
        if (
            not word.text.isalpha()
            and not is_a_place
            and not _CODE.search(word.text)
            and is_strong(word.text)
        ):
            yield word.start, word.end
