"""The filter stage: noise gets its receipt here, and the rest goes on to an extractor."""

from collections.abc import Sequence

from redis.asyncio import Redis

from bus import keys, turns
from bus.entries import Entry, Forward
from bus.events import Candidate, Outcome
from bus.secret_requests import SecretRequests
from bus.stage import Stage
from factbus import _wire as wire
from factbus.models import Message, Status
from language.blocks import strip_blocks
from language.intake import admit
from language.masking import mask
from language.masking.dialogue import hide_answers
from language.noise.addressees import is_put_to
from language.noise.filter import is_decision, is_question, noise_reason
from memory.messages import Admitted, receipt_id
from runtime.logs import trace
from runtime.pacing import paced

STREAM_AGENT = "stream"
"""Who wrote the facts of an entry that was added to `inbound` directly, with no `agent`."""


class _Direct(Candidate):
    """A message that was added to the stream directly, so that no gateway has masked it."""


class Filter(Stage[Candidate]):
    stream = keys.INBOUND

    def __init__(self, redis: Redis, *, with_model: bool) -> None:
        self._redis = redis
        self._with_model = with_model

    def decode(self, entry: Entry) -> Candidate:
        admitted = wire.decode(entry.data, Admitted)
        message, times = admitted.plain(), admitted.times
        if is_direct := not entry.receipt or message.at is None:
            times = admit(message, entry.added_at)
        receipt = entry.receipt or receipt_id(entry.space, message, entry.id)
        agent = entry.agent.replace("\0", "") or STREAM_AGENT
        shape = _Direct if is_direct else Candidate
        candidate = shape(receipt, agent, message, entry.before or None, times=times)
        candidate.respell()
        return candidate

    async def handle(self, space: str, events: Sequence[Candidate]) -> list[Forward]:
        for candidate in events:
            candidate.message.text = candidate.message.text and strip_blocks(candidate.message.text)
        direct = [(one.receipt, one.message) for one in events if isinstance(one, _Direct)]
        await hide_answers(direct, SecretRequests(self._redis, space))
        await turns.pair(self._redis, space, events, _leads, _follows)
        judged = [_judge(candidate, self._with_model) async for candidate in paced(events)]
        trace(
            "filtered",
            space,
            ((one.status if isinstance(one, Outcome) else "kept", one.receipt) for one in judged),
        )
        return [Forward(keys.CLAIMS if isinstance(one, Outcome) else keys.CANDIDATES, one) for one in judged]

    async def give_up(self, space: str, event: Candidate, reason: str) -> Forward:
        return Forward(keys.CLAIMS, event.outcome("failed", reason))

    def redact(self, data: bytes) -> bytes:
        return mask(data[:200_000].decode(errors="replace")).encode()


def _leads(candidate: Candidate) -> bool:
    return candidate.message.role == "assistant" or is_question(candidate.message.text or "")


def _follows(turn: turns.LastTurn, message: Message) -> bool:
    if message.group is None:
        return True
    is_reply_to_them = turn.by_assistant and turn.handle == message.place.handle
    return is_put_to(turn.text, message.sender, message.sender_name, by_default=is_reply_to_them)


def _judge(candidate: Candidate, with_model: bool) -> Candidate | Outcome:
    message = candidate.message
    if message.deleted:
        return _dismiss(candidate, "no_facts", "deleted")
    if message.role == "assistant":
        return _dismiss(candidate, "no_facts", "an assistant's turn is context, not a source of facts")
    noise = noise_reason(candidate.turn())
    # "Yep, go with that" is a decision, and a model can tell which.
    if noise and not (with_model and noise == "acknowledgement" and is_decision(candidate.turn())):
        return _dismiss(candidate, "noise", noise)
    return candidate.outcome("pending", None) if with_model else candidate


def _dismiss(candidate: Candidate, status: Status, reason: str) -> Outcome:
    candidate.before = candidate.asker = candidate.before_receipt = None
    return candidate.outcome(status, reason)
