"""Settling messages: each one's claims and receipt commit together, once."""

import time
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bus.events import Outcome
from memory.audiences import Viewpoint, chat_key, origin_keys
from memory.claims import Claim, claims_of, forget_key
from memory.messages import StoredMessage, erased, is_covered, is_erased, replaces
from memory.slots import Slot, key_prefix
from storage import claims, messages, watermarks
from workers.resolver.unit_of_work import UnitOfWork


async def settle(work: UnitOfWork, outcomes: Sequence[Outcome]) -> dict[str, StoredMessage]:
    """Returns each receipt as it now stands."""
    transaction = work.transaction
    stored = await messages.load(transaction, [outcome.receipt for outcome in outcomes], StoredMessage)
    places = [outcome.candidate.message.place for outcome in outcomes if outcome.candidate]
    marks = await watermarks.load(transaction, {key for place in places for key in origin_keys(place)})

    standing, made = dict(stored), dict[str, list[Claim]]()
    for arrival, outcome in enumerate(outcomes, time.time_ns()):
        receipt, candidate = outcome.receipt, outcome.candidate
        known = standing.get(receipt)
        if candidate is None or is_erased(candidate.message.place, candidate.message.at, marks):
            if known is None:
                standing[receipt], made[receipt] = erased(receipt), []
        elif replaces(candidate.message, known):
            standing[receipt], made[receipt] = _revise(outcome, known, arrival)
    if not made:
        return standing

    revised = [stored[receipt] for receipt in made if receipt in stored]
    await work.meet([*places, *(old.message.place for old in revised if old.message)])
    added = [claim for new in made.values() for claim in new]
    if transaction.watermarked:
        added = await unforgotten(work, added)
    await _withdraw(work, revised)
    fact_ids, kept = await work.add(added), {claim.id for claim in added}
    for receipt, new in made.items():
        settled, left = standing[receipt], [claim for claim in new if claim.id in kept]
        settled.claims = [(claim.topic, claim.id) for claim in left]
        settled.facts = list(
            dict.fromkeys(fact_ids[c.id] for c in left if c.id in fact_ids and not c.retract)
        )
        if new and not left:
            settled.status, settled.reason = "no_facts", "said before it was forgotten"
    await messages.save(transaction, (standing[receipt] for receipt in made))
    return standing


async def unforgotten(work: UnitOfWork, added: list[Claim]) -> list[Claim]:
    """Leave out the claims that were made before their slot was forgotten, or their asker erased."""
    keys = {claim.id: _watermark_keys(work, claim) for claim in added}
    marks = await watermarks.load(work.transaction, {key for some in keys.values() for key in some})
    return [claim for claim in added if not is_covered(keys[claim.id], claim.at, marks)]


def _watermark_keys(work: UnitOfWork, claim: Claim) -> list[str]:
    homes, prefixes = work.viewpoint_of(claim).homes, (claim.topic, key_prefix(claim.topic))
    forgotten = [forget_key(home, prefix) for home in homes for prefix in prefixes]
    return [*forgotten, claim.asker] if claim.asker else forgotten


def _revise(outcome: Outcome, known: StoredMessage | None, arrival: int) -> tuple[StoredMessage, list[Claim]]:
    candidate = outcome.candidate
    assert candidate is not None
    message = candidate.message
    if known and known.message:
        message = replace(message, at=known.message.at)
    settled = StoredMessage(
        id=outcome.receipt,
        status=outcome.status,
        reason=outcome.reason,
        message=message,
        agent=candidate.agent,
        before=candidate.before if outcome.status == "failed" and not candidate.asker else None,
    )
    return settled, claims_of(
        outcome.drafts, message, outcome.receipt, candidate.agent, arrival, candidate.question
    )


async def _withdraw(work: UnitOfWork, revised: Iterable[StoredMessage]) -> None:
    """Take out the claims of messages that were edited or deleted, which restores what they superseded."""
    filed, slots = [], dict[Slot, Viewpoint]()
    for old in revised:
        if old.message:
            viewpoint = work.viewpoint(old.message.place)
            filed += [(chat_key(old.message.place), topic, claim_id) for topic, claim_id in old.claims]
            slots |= {Slot(viewpoint.audience, topic): viewpoint for topic, _ in old.claims}
    if filed:
        await claims.remove(work.transaction, filed)
        await work.refold(slots)
