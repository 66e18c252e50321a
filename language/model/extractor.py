"""Fits turns into calls, and narrows a failure down to the turn that causes it."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from factbus.errors import Unavailable
from language.keywords import keywords
from language.model import check, prompt, reply
from language.model.background import Background, Known
from language.model.changes import Changes, Findings, likeliest
from language.model.provider import Provider
from language.model.reply import Unusable
from language.tokens import estimate_tokens
from memory.drafts import Extraction, Said
from runtime.settings import Settings

# With the instructions and the reply, this fits the 4,096-token context that local servers start with.
_CALL_TOKENS = 1_000
_MADE_SHOWN = 8
_TURN_TOKENS = 20
_SMALLEST_PIECE = 1_000
_LONGEST_WAIT = 60
_BREAKS = (re.compile(r"\n|[.!?]\s|[。！？]"), re.compile(r"\s"))


class _Piece(Struct):
    """A turn, or a part of a long one."""

    turn: Said
    findings: Findings

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.turn.text + prompt.ending(self.turn.before or "")) + _TURN_TOKENS


class ModelExtractor:
    """`on_usage` gets the prompt and completion tokens of each answered call."""

    def __init__(self, settings: Settings, on_usage: Callable[[int, int], None]) -> None:
        self._provider = Provider(settings, on_usage)

    async def extract(self, turns: Sequence[Said], background: Background) -> list[Extraction]:
        """One for each of a chat's turns, which come oldest first. Raises `Unavailable` if they should wait."""
        wholes = [_Piece(turn, Findings()) for turn in turns]
        job = _Job(self._provider, background)
        for batch in _batches([piece for whole in wholes for piece in _fit(whole)]):
            await job.run(batch)
        return [whole.findings.extraction(whole.turn.text) for whole in wholes]

    async def check(self) -> None:
        """Makes a tiny real call. Raises `Unavailable` with the cause and the fix."""
        await self._provider.check()

    async def close(self) -> None:
        await self._provider.close()


class _Job:
    """The calls of one `extract`. Each is shown the facts that the earlier ones made."""

    def __init__(self, provider: Provider, background: Background) -> None:
        self._provider = provider
        self._background = background
        self._made: list[Known] = []  # by these calls, and so not stored yet
        self._ended: list[Known] = []
        self._begun = False

    async def run(self, batch: list[_Piece], again: bool = False) -> None:
        batch = [piece for piece in batch if not piece.findings.failure]
        if not batch:
            return
        try:
            await self._call(batch, again)
        except Unusable as error:
            if len(batch) > 1 or len(batch[0].turn.text) > _SMALLEST_PIECE:
                await self._run_apart(batch if len(batch) > 1 else _halves(batch[0]))
            elif again:
                batch[0].findings.failure = str(error)
            else:
                await self.run(batch, again=True)

    async def _run_apart(self, batch: list[_Piece]) -> None:
        await self.run(batch[: len(batch) // 2])
        await self.run(batch[len(batch) // 2 :])

    async def _call(self, batch: list[_Piece], again: bool) -> None:
        turns, background = [piece.turn for piece in batch], self._background
        said = keywords(" ".join(turn.text for turn in turns))
        made = sorted(self._made, key=lambda fact: len(keywords(fact.text) & said))[: -_MADE_SHOWN - 1 : -1]
        related = [fact for fact in (*made, *await background.related(turns)) if not self._has_ended(fact)]
        shown = prompt.choose(turns, related, background.earlier)
        content = await self._complete(prompt.build(shown, background.instructions, again))
        numbered = {number: [fact] for number, fact in enumerate(shown.known, 1)}
        ids = range(len(numbered) + 1, len(numbered) + len(batch) + 1)
        for id, piece, answer in zip(ids, batch, reply.parse(content, ids), strict=True):
            cited = (number for number in dict.fromkeys(answer.outdated) if numbered.get(number))
            doubted = [one for one in cited if not await self._confirms(numbered[one], piece.turn, shown)]
            if answer.forget and not await self._agrees(
                check.build_for_request(piece.turn), check.is_request
            ):
                piece.findings.refused["to forget what the message does not ask to"] += 1
                answer.forget = []
            changes = Changes(piece.turn, shown, piece.findings, self._holder)
            changes.apply(answer, numbered, doubted)
            numbered[id] = changes.made
            self._made += changes.made
            self._ended += changes.ended

    async def _confirms(self, cited: list[Known], turn: Said, shown: prompt.Shown) -> bool:
        fact = likeliest(cited, turn)
        return await self._agrees(
            check.build(fact, turn, shown), lambda reply: check.confirms(reply, fact, turn)
        )

    async def _agrees(self, request: prompt.Prompt, is_yes: Callable[[str], bool]) -> bool:
        """A check gets two tries, as a message does. No usable answer counts as no."""
        for _ in range(2):
            with suppress(Unusable):
                return is_yes(await self._complete(request))
        return False

    def _holder(self, category: str, key: str, owner: str | None) -> Known | None:
        made = (one for one in self._made if (one.category, one.key, one.owner) == (category, key, owner))
        held = (*made, self._background.holder(category, key, owner))
        return next((one for one in held if one and one.kind == "value" and not self._has_ended(one)), None)

    def _has_ended(self, fact: Known) -> bool:
        return any(one is fact or (one.id and one.id == fact.id) for one in self._ended)

    async def _complete(self, request: prompt.Prompt) -> str:
        try:
            content = await self._provider.complete(request)
        except Unavailable:
            # Starting over would meet the same rate limit at the same call, so a short pause is sat out.
            if not self._begun or not 0 < self._provider.pause <= _LONGEST_WAIT:
                raise
            await asyncio.sleep(self._provider.pause + 0.01)
            content = await self._provider.complete(request)
        self._begun = True
        return content


def _batches(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    batch: list[_Piece] = []
    size = 0
    for piece in pieces:
        if batch and size + piece.tokens > _CALL_TOKENS:
            yield batch
            batch, size = [], 0
        batch.append(piece)
        size += piece.tokens
    yield batch


def _fit(piece: _Piece) -> list[_Piece]:
    if piece.tokens <= _CALL_TOKENS:
        return [piece]
    return [part for half in _halves(piece) for part in _fit(half)]


def _halves(piece: _Piece) -> list[_Piece]:
    """Cuts near the middle: after a sentence if there is one, else after a word."""
    text = piece.turn.text
    middle = len(text) // 2
    breaks = (pattern.search(text, middle, middle + middle // 2) for pattern in _BREAKS)
    cut = next((found.end() for found in breaks if found), middle)
    first, second = replace(piece.turn, text=text[:cut]), replace(piece.turn, text=text[cut:], before=None)
    return [_Piece(first, piece.findings), _Piece(second, piece.findings)]
