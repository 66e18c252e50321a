"""Whom a question in a group is put to."""

import re

from language.noise.filter import last_question
from language.noise.questions import without_lead_in
from language.noise.smalltalk import content_words, small_talk
from language.sentences import sentences
from language.words import whole_words

_NAME = r"<?@?[^\W_][\w.'|-]{0,40}+>?"
_NAMES = rf"{_NAME}(?:,? (?:and |& )?{_NAME}){{0,3}}?"
_VERB = r"(?i:is|are|am|was|were|do|does|did|has|have|can|could|will|would|should)\b"
_ASKS = rf"(?:(?i:wh(?:at|en|ere|o|y|ich)|how)\b|{_VERB})"
# A name is spoken to, and not about, when it stands outside the question: "Bob, are you…?", "…vegan, Bob?"
_LEADING = re.compile(
    rf"(?!{_ASKS})({_NAMES})(?: ?[,:，–—-] ?(?=\S+ |[^ -~])| (?={_ASKS}))|(<?@[\w.|-]{{1,40}}>?) "
)
_TRAILING = re.compile(rf"(?:[,，] ?({_NAMES})| (<?@[\w|-]{{1,40}}>?))(?=[?？!. ]*$)")
_MENTION = re.compile(r"(?<!\w)<?@[\w.|-]{1,40}>?")
_JOINT = re.compile(r",? and | & |, | (?=<?@)")
_WHOLE_QUESTION = re.compile(rf"(?i:who\b|wh(?:at|en|ere)['’]s\b)|(?:{_ASKS}(?: \w+){{0,3}}? )?{_VERB}")
_ASKER = frozenset({"i", "im", "ive", "my", "mine"})
_HEARER = frozenset({"you", "u", "your", "ur", "yours", "youre", "youve", "yourself", "yall"})


def is_put_to(turn: str, sender: str, name: str | None, *, by_default: bool) -> bool:
    """Whether the turn's question is evidently this member's to answer.

    `by_default` says that it is theirs unless it names another, as the assistant's reply to them is.
    """
    question = last_question(turn)
    if question is None:
        return by_default
    named, rest = _addressees(question)
    named = named or _addressed_apart(turn, question)
    said = set(whole_words(rest))
    # Under the answerer's name, the asker's "my flight" would read as the answerer's.
    if not by_default and not said.isdisjoint(_ASKER):
        return False
    if any(_is_called(one, sender, name) for one in named):
        return True
    if any("@" in one or one.istitle() or content_words(one) for one in named):  # but not "folks" or "please"
        return False
    # A whole question about a thing is anyone's to answer. "Are you vegan?" and "Any allergies?" are not.
    return by_default or (said.isdisjoint(_HEARER) and _WHOLE_QUESTION.match(rest) is not None)


def without_addressee(question: str, sender: str, name: str | None) -> str:
    """The question without the name of the speaker whom it is put to."""
    named, rest = _addressees(question)
    return rest if any(_is_called(one, sender, name) for one in named) else question


def _addressees(question: str) -> tuple[list[str], str]:
    rest = without_lead_in(question)
    if leading := _LEADING.match(rest):
        return _names(leading), rest[leading.end() :]
    if trailing := _TRAILING.search(rest, max(0, len(rest) - 100)):
        return _names(trailing), rest[: trailing.start()] + rest[trailing.end() :]
    return [], rest


def _names(match: re.Match[str]) -> list[str]:
    return _JOINT.split(match[1] or match[2])


def _addressed_apart(turn: str, question: str) -> list[str]:
    """The names in a sentence of their own beside the question: "Hi Bob! Are you vegan?"."""
    said = sentences(turn[-1000:])
    position = len(said) - 1 - said[::-1].index(question)
    for sentence in said[max(0, position - 1) : position] + said[position + 1 : position + 2]:
        kind = small_talk(sentence)
        if kind == "reaction" and (mentioned := _MENTION.findall(sentence)):
            return mentioned
        if kind == "greeting" and (greeted := without_lead_in(sentence).rstrip("!.")).istitle():
            return [greeted]
    return []


def _is_called(said: str, sender: str, name: str | None) -> bool:
    words, known = whole_words(said.partition("|")[0]), whole_words(name or "")
    return bool(words) and words in (whole_words(sender), known, known[:1])
