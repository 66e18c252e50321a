"""Reads the facts that a model proposes out of its reply."""

import json
import re
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

_MAX_REPLY = 500_000
_FACTS = re.compile(r'\{\s*"facts"\s*:')
_THINK_OPEN = re.compile(r"<(?:think|thinking|thought|reasoning)>|\[THINK\]", re.IGNORECASE)
_THINK_CLOSE = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]", re.IGNORECASE)
_FENCE = re.compile(r"\s*(?:```(?:json)?\s*)?")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

# Numbers stay as written, since they are checked against the message. NaN counts as no value.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


class Unusable(Exception):
    """The model gave no usable answer for this input. The message is fit for a receipt."""


class Proposal(Struct):
    """A fact as the model gave it, not yet checked."""

    quote: str
    subject: str | None
    key: str | None
    value: str | bool | list[str] | None
    id: int | None = None
    text: str | None = None
    kind: Literal["value", "member", "note"] | None = None
    own: bool | None = None
    relates: bool | None = None
    retract: bool | None = None
    until: str | None = None


def parse(content: str, turns: int) -> list[list[Proposal]]:
    """The proposals for each of the call's turns."""
    by_turn: list[list[Proposal]] = [[] for _ in range(turns)]
    for proposal in _proposals(content):
        number = 1 if turns == 1 else proposal.id or 0
        if not 1 <= number <= turns:
            raise Unusable("the model cited a message that it was not sent")
        if isinstance(proposal.value, list):
            by_turn[number - 1] += [replace(proposal, value=item, kind="member") for item in proposal.value]
        else:
            by_turn[number - 1].append(proposal)
    return by_turn


def clean(text: str | None) -> str:
    return " ".join(_UNSTORABLE.sub("", text or "").split())


def _proposals(content: str) -> list[Proposal]:
    if len(content) > _MAX_REPLY:
        raise Unusable("the model's reply was too long")
    try:
        found = _find_json(content)
        facts = found.get("facts") if isinstance(found, dict) else found
        return msgspec.convert(facts, list[Proposal], strict=False)
    except msgspec.ValidationError:
        raise Unusable("the model's reply had the wrong fields") from None
    except (ValueError, RecursionError):
        raise Unusable("the model's reply was not JSON") from None


def _find_json(content: str) -> object:
    try:
        return _whole(content)  # first, since a quoted message may itself hold a reasoning tag
    except ValueError:
        answer = _THINK_CLOSE.split(content)[-1]
    if _THINK_OPEN.search(answer):
        raise Unusable("the model's reply ended inside its reasoning")
    starts = [match.start() for match in _FACTS.finditer(answer)]
    return _DECODER.raw_decode(answer, starts[-1])[0] if starts else _whole(answer)


def _whole(content: str) -> object:
    return _DECODER.decode(_FENCE.sub("", content, count=1).rstrip().removesuffix("```"))
