"""Reads what a model proposes out of its reply."""

import json
import re
from typing import TypeVar

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

_MAX_REPLY = 500_000
_THINK_OPEN = re.compile(r"<(?:think|thinking|thought|reasoning)>|\[THINK\]", re.IGNORECASE)
_THINK_CLOSE = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]", re.IGNORECASE)
_FENCE = re.compile(r"\s*(?:```(?:json)?\s*)?")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

# Numbers stay as written, since they are checked against the message. NaN counts as no value.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)

S = TypeVar("S", bound=Struct)


class Unusable(Exception):
    """The model gave no usable answer for this input. The message is fit for a receipt."""


class Proposal(Struct):
    """A fact as the model gave it, not yet checked."""

    subject: str | None
    key: str | None
    value: str | bool | list[str] | None
    text: str | None = None
    words: str | list[str] | None = None
    when: str | None = None
    single: bool | None = None
    standing: bool | None = None
    source: int | None = field(default=None, name="from")


class _Cited(Struct):
    number: int
    source: int | None = field(default=None, name="from")


class _Reply(Struct):
    facts: list[Proposal] | None
    outdated: list[int | _Cited] | None = None
    forget: list[int | _Cited] | None = None


class Answer(Struct):
    """What the model says of one message. The numbers are those that it was shown."""

    facts: list[Proposal] = []
    outdated: list[int] = []
    forget: list[int] = []


def parse(content: str, ids: range) -> list[Answer]:
    """An answer for each of the call's messages, which have these ids."""
    reply, answers = read(content, _Reply), [Answer() for _ in ids]

    def answer_to(source: int | None) -> Answer:
        if len(ids) > 1 and source not in ids:
            raise Unusable("the model cited a message that it was not sent")
        return answers[ids.index(source) if source and len(ids) > 1 else 0]

    for fact in reply.facts or ():
        values = fact.value if isinstance(fact.value, list) else [fact.value]
        answer_to(fact.source).facts += [replace(fact, value=value) for value in values]
    for name in ("outdated", "forget"):
        for entry in getattr(reply, name) or ():
            cited = _Cited(entry) if isinstance(entry, int) else entry
            getattr(answer_to(cited.source), name).append(cited.number)
    return answers


def clean(text: str | None) -> str:
    return " ".join(_UNSTORABLE.sub("", text or "").split())


def read(content: str, shape: type[S]) -> S:
    """The JSON in a reply, whatever is around it. A bare list stands for the shape's first field."""
    first = shape.__struct_fields__[0]
    if len(content) > _MAX_REPLY:
        raise Unusable("the model's reply was too long")
    try:
        found = _find_json(content, first)
        return msgspec.convert(found if isinstance(found, dict) else {first: found}, shape, strict=False)
    except msgspec.ValidationError:
        raise Unusable("the model's reply had the wrong fields") from None
    except (ValueError, RecursionError):
        raise Unusable("the model's reply was not JSON") from None


def _find_json(content: str, first: str) -> object:
    try:
        return _whole(content)  # first, since a quoted message may itself hold a reasoning tag
    except ValueError:
        answer = _THINK_CLOSE.split(content)[-1]
    if _THINK_OPEN.search(answer):
        raise Unusable("the model's reply ended inside its reasoning")
    starts = [match.start() for match in re.finditer(rf'\{{\s*"{first}"\s*:', answer)]
    return _DECODER.raw_decode(answer, starts[-1])[0] if starts else _whole(answer)


def _whole(content: str) -> object:
    return _DECODER.decode(_FENCE.sub("", content, count=1).rstrip().removesuffix("```"))
