"""Fits turns into calls, and narrows a failure down to the turn that causes it."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from factbus.errors import Unavailable
from language.model import prompt, reply
from language.model.grounding import Grounding
from language.model.provider import Provider
from language.model.reply import Proposal, Unusable
from language.tokens import estimate_tokens
from memory.drafts import Draft, Extraction, KnownKey, Turn
from runtime.settings import Settings

# With the instructions and the reply, this fits the 4,096-token context that local servers start with.
_CALL_TOKENS = 1_800
_TURN_TOKENS = 20
_SMALLEST_PIECE = 1_000
_LONGEST_WAIT = 60
_BREAKS = (re.compile(r"\n|[.!?]\s|[。！？]"), re.compile(r"\s"))


class _Outcome(Struct):
    """What one turn has given so far."""

    drafts: list[Draft] = []
    refused: Counter[str] = field(default_factory=Counter)
    failure: str | None = None

    def extraction(self) -> Extraction:
        if self.failure:
            return Extraction(reason=self.failure, failed=True)
        causes = ", ".join(f"{count} {cause}" for cause, count in self.refused.items())
        return Extraction(self.drafts, f"refused facts: {causes}" if causes else None)


class _Piece(Struct):
    """A turn, or a part of a long one."""

    turn: Turn
    outcome: _Outcome

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.turn.text + (self.turn.before or "")[-prompt.MAX_BEFORE :]) + _TURN_TOKENS


class ModelExtractor:
    """`on_usage` gets the prompt and completion tokens of each answered call."""

    def __init__(self, settings: Settings, on_usage: Callable[[int, int], None]) -> None:
        self._provider = Provider(settings, on_usage)

    async def extract(self, turns: Sequence[Turn], known: Sequence[KnownKey]) -> list[Extraction]:
        wholes = [_Piece(turn, _Outcome()) for turn in turns]
        job = _Job(self._provider, known)
        for batch in _batches([piece for whole in wholes for piece in _fit(whole)]):
            await job.run(batch)
        return [whole.outcome.extraction() for whole in wholes]

    async def check(self) -> None:
        """Makes a tiny real call. Raises `Unavailable` with the cause and the fix."""
        await self._provider.check()

    async def close(self) -> None:
        await self._provider.close()


class _Job:
    """The calls of one `extract`. Each is shown the keys that the earlier ones made."""

    def __init__(self, provider: Provider, known: Sequence[KnownKey]) -> None:
        self._provider = provider
        self._known = list(known)
        self._begun = False

    async def run(self, batch: list[_Piece], again: bool = False) -> None:
        batch = [piece for piece in batch if not piece.outcome.failure]
        if not batch:
            return
        try:
            await self._call(batch, again)
        except Unusable as error:
            if len(batch) > 1 or len(batch[0].turn.text) > _SMALLEST_PIECE:
                await self._run_apart(batch if len(batch) > 1 else _halves(batch[0]))
            elif again:
                batch[0].outcome.failure = str(error)
            else:
                await self.run(batch, again=True)

    async def _run_apart(self, batch: list[_Piece]) -> None:
        await self.run(batch[: len(batch) // 2])
        await self.run(batch[len(batch) // 2 :])

    async def _call(self, batch: list[_Piece], again: bool) -> None:
        turns = [piece.turn for piece in batch]
        shown = prompt.choose_known(turns, self._known)
        content = await self._complete(prompt.build(turns, shown, again))
        labels = prompt.labels(turns)
        for piece, proposals in zip(batch, reply.parse(content, len(batch)), strict=True):
            if proposals:
                shown = self._keep(piece, proposals, shown, labels) + shown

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

    def _keep(
        self, piece: _Piece, proposals: list[Proposal], shown: list[KnownKey], labels: dict[str, str]
    ) -> list[KnownKey]:
        """Adds the grounded drafts to the piece's outcome, and returns their keys."""
        drafts, refused = Grounding(piece.turn, shown, labels).check(proposals)
        piece.outcome.refused += refused
        for draft in drafts:
            if draft not in piece.outcome.drafts:
                piece.outcome.drafts.append(draft)
        owner = piece.turn.speaker if piece.turn.in_group else None
        made = [
            KnownKey(draft.category, draft.key, draft.value, draft.kind, owner if draft.own else None)
            for draft in reversed(drafts)
            if draft.kind != "note" and not draft.retract
        ]
        replaced = {(fact.owner, fact.category, fact.key) for fact in made if fact.kind == "value"}
        self._known = made + [f for f in self._known if (f.owner, f.category, f.key) not in replaced]
        return made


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
    return [_Piece(first, piece.outcome), _Piece(second, piece.outcome)]
