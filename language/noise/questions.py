"""Recognises questions, and those among them that tell something."""

import re

from language.dates import CALENDAR_WORDS
from language.noise.smalltalk import content_words
from language.words import UNSPACED, lowered

_LEAD_IN = re.compile(
    r"(?:(?:hey|hi|hello|ok|okay|so|and|but|also|btw|well|oh|um|hmm|yes|yeah|no|sorry|thanks|great|please"
    r"|actually|then|now|sure|quick question)\b[\s,.:!-]{1,4}){0,4}"
)
_MARK = re.compile(
    r"[?？؟][\W_]{0,12}(?:(?:lol|haha|thanks|thx|:\w+:?)\W{0,4})?$|(?:[吗嗎]|[でま]すか|까요)\W?$"
)
_UNMARKED = re.compile(
    rf"(?>{_LEAD_IN.pattern})"
    r"(?:¿|(?:(?:what|when|where|who|how|why)['’]?s|wats)\b"
    r"|(?:what(?: time| day)?|when|where|who|why|which \w+|how(?: old| long| far| much| many \w+)?)"
    r" (?:is|are|am|was|were|do|does|did|can|could|should|will|would|have|has)\b"
    r"|(?:is|are|can|could|should|would|will) (?:i|you|u|we|he|she|they|it|there|my|your|the)\b"
    # "Did my taxes" and "was the worst day" are statements that leave out their subject.
    r"|(?:was|does|did) (?:i|you|u|we|he|she|they)\b"
    r"|(?:do|have) (?:i|you|u|we|they)\b|am i\b|who (?:leads|owns|manages|runs)\b"
    r"|(?:tell|remind|show) me (?:what|when|where|who|how|why|about|my|a joke)\b"
    r"|(?:wann|wo|wer|warum) (?:ist|sind)\b)"
)
_REQUEST = re.compile(
    r"\b(?:(?:can|could|would|will|may) (?:you|u|i|we)|(?:how|what) about|(?:is|are) there|do you (?:have|mind)"
    r"|is it possible|(?:ok|okay|alright|mind) if|please|instead|let['’]?s"
    r"|k[öa]nn(?:en|st|ten|test)? (?:sie|du|ich|wir)|würden sie|wie wär|gibt es|bitte"
    r"|pu[oò]i?|potre(?:bbe|sti|i)|posso|possiamo|che ne di\w+|per favore"
    r"|puedes?|podrías?|por favor|peux-tu|pouvez-vous|pourriez-vous|pode|можешь|можете)\b"
    r"|^(?:find|search|look|get|book|make|play|any|anything|maybe)\b|能|可以|请|有没有|ください",
    re.I,
)
_PROPOSAL = re.compile(r"(?:how|what) about", re.I)
_RECALL = re.compile(
    r"\b(?:tell|remind|know|remember|recall|check|show|explain)(?: me| us)?"
    r" (?:what|when|where|who|how|why|which|my|about|of my)\b|\b(?:what|how) about (?:you|yours|my)\b"
    r"|^(?:is|are) there (?:an?|any) (?:meeting|call|standup|deadline|update|news)",
    re.I,
)
_TELLS = re.compile(
    r"(?:^|[,;:-] ?|\b(?:since|because|as|given|that|now|but|and|so|know|mention|you|hear|believe|remember) )"
    r"(?:i(?:['’]?m|['’]ve|['’]d|['’]ll)? (?!mean\b|wonder\b)|we(?:['’]re|['’]ve)? |(?:my"
    r"|our)(?: \w+){1,3} (?:is|are|has) )\w"
    r"|\b(?:did you (?:know|hear)|remember|note) that\b"
    r"|\bmy [\w-]+(?: [\w-]+)?,? who\b|\bi(?:['’]m| am| need| want| would like|['’]d like) \w+ \w",
    re.I,
)
_ASKS_OF_MEMORY = re.compile(r"\b(?:my|our|your|you|i|we|the \w+ (?:is|on|at|still))\b", re.I)
_OPENS_AS_QUESTION = re.compile(
    r"(?:wh(?:at|en|ere|o|y|ich)|how|is|are|was|were|do|does|did|has|have|am)", re.I
)
_NAMED_DETAIL = re.compile(r"\b(?:in|at|to|from|near|around|by|on|for|with) (?:the )?[A-Z]\w")
_TAG = re.compile(r", ?(?:right|ok|okay|remember|you know|yeah|no|isn['’]?t it|correct)\W+$", re.I)
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]{{1,3}}")
_LONG_QUESTION = 10  # content words: by then a question describes the asker's case
_OFFER = re.compile(
    r"\b(?:(?:shall|should|can|could|may) (?:i|we)|(?:want|like|need) (?:me|us) to|(?:anything|something) else"
    r"|ready|sure|confirm|correct|right|ok|okay|soll|kann ich|posso|puedo|puis-je)\b"
    r"|^\W*(?:is|does|will|would) (?:that|this)\b|要不要|可以",
    re.I,
)


def asks(sentence: str) -> bool:
    """Whether the sentence is a question, with or without its question mark."""
    if ("?" in sentence or not sentence.isascii()) and _MARK.search(sentence, max(0, len(sentence) - 40)):
        return True
    return not sentence.endswith("!") and _UNMARKED.match(lowered(sentence)) is not None


def tells(question: str) -> bool:
    """Whether a question carries a statement, or the details of what the asker wants."""
    question = without_lead_in(question)
    content = content_words(_UNSPACED_RUN.sub(r" \g<0> ", question))
    if len(content) >= _LONG_QUESTION or _TELLS.search(question):
        return True
    details = len(_NAMED_DETAIL.findall(question)) + sum(map(_is_detail, content))
    if _RECALL.search(question):
        return details >= 3
    if _REQUEST.search(question):
        return details > 0 or len(content) >= (1 if _PROPOSAL.match(question) else 2)
    if _OPENS_AS_QUESTION.match(question):
        return details >= 2 and not _ASKS_OF_MEMORY.search(question)
    return details >= 2 or (len(content) >= 2 and _TAG.search(question) is not None)


def is_offer(question: str) -> bool:
    """Whether the question proposes or checks an action, so that "yes" to it is no fact."""
    return _OFFER.search(question) is not None


def without_lead_in(sentence: str) -> str:
    lead_in = _LEAD_IN.match(lowered(sentence))
    return sentence[lead_in.end() :] if lead_in else sentence


def _is_detail(word: str) -> bool:
    return (
        word[0].isdigit() or word in CALENDAR_WORDS or word in ("one", "two", "three", "four", "five", "six")
    )
