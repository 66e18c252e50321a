"""A model's fact may take words from earlier turns and facts. When those go, it is put in its speaker's own words."""

from collections.abc import Set

from msgspec.structs import replace

from factbus.models import SPEAKER
from language.keywords import keywords
from memory.claims import Claim
from memory.drafts import OF_FACT
from memory.messages import StoredMessage
from memory.slots import as_text
from storage import claims, facts, messages
from workers.resolver import removal
from workers.resolver.answers import in_own_words
from workers.resolver.turns import save_messages
from workers.resolver.unit_of_work import UnitOfWork

LONGEST_TEXT = 600


async def take_back(work: UnitOfWork) -> None:
    """Rewrite the claims that borrowed from what this work has removed, and those that borrowed from them."""
    while gone := work.removed_sources:
        work.removed_sources = set()
        await work.save_claims()
        receipts = await claims.borrowers(work.transaction, gone)
        found = await messages.load(work.transaction, receipts, StoredMessage) if receipts else {}
        for stored in found.values():
            made = await claims.of_messages(work.transaction, [stored])
            kept = without_borrowed(stored, made, gone)
            old = [claim for claim in made if claim not in kept]
            await removal.remove_claims(work, old)
            fact_ids = await work.add([claim for claim in kept if claim not in made])
            stored.claims = [(claim.topic, claim.id) for claim in kept]
            stored.facts = [id for id in stored.facts if id not in {claim.id for claim in old}]
            stored.facts += fact_ids.values()
        await save_messages(work, list(found.values()))


def without_borrowed(stored: StoredMessage, made: list[Claim], gone: Set[str]) -> list[Claim]:
    """A claim keeps its slot if only its sentence has borrowed words, so that what it replaced stays replaced."""
    own, kept, quoting = keywords(f"{SPEAKER} {stored.text}"), [], []
    for claim in made:
        if not gone.isdisjoint(claim.borrowed):
            value = as_text(claim.value)
            if keywords(f"{claim.category} {value}") <= own:
                text = stored.text if len(stored.text) <= LONGEST_TEXT else f"{claim.key}: {value}"
                claim = replace(claim, text=text, borrowed=[], search_words=None)
            else:
                quoting.append(claim)
        kept.append(claim)
    return in_own_words(stored, kept, quoting)


async def missing_facts(work: UnitOfWork, made: list[Claim]) -> set[str]:
    """The facts that these new claims borrow from, and that were removed while the model was reading."""
    await work.meet(claim.place for claim in made)
    lent = {
        (source, work.viewpoint_of(claim).audience)
        for claim in made
        for source in claim.borrowed
        if source.startswith(OF_FACT)
    }
    now = work.transaction.now()
    return {
        source
        for source, audience in lent
        if not await facts.by_id(work.transaction, source.removeprefix(OF_FACT), [audience], now)
    }
