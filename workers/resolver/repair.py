"""Brings what version 0.1 stored, or exported, up to what is promised now.

That version kept each spelling of a handle apart, and left forgotten words in messages and logs.
"""

from storage import claims, repair
from workers.resolver import removal, spellings
from workers.resolver.clock import set_back_future_times
from workers.resolver.turns import save_messages, without_words
from workers.resolver.unit_of_work import UnitOfWork


async def repair_space(work: UnitOfWork) -> None:
    await remove_forgotten_words(work)
    await repair.blank_forgotten_audit(work.transaction)
    await removal.blank_changes(work, await repair.removed_facts(work.transaction))
    await spellings.merge(work)
    await set_back_future_times(work)


async def remove_forgotten_words(work: UnitOfWork) -> None:
    """Empty the messages whose claims were forgotten, and the turns that repeat them."""
    await work.flush()
    stored = await repair.forgotten_messages(work.transaction) if work.transaction.watermarked else []
    still_known = {one.id: "" for one in stored}
    for claim in await claims.of_messages(work.transaction, stored):
        still_known[claim.receipt or ""] += f" {claim.text}"
    await save_messages(work, [without_words(one) for one in stored])
    said = (statement for one in stored for statement in removal.of_message(one, but=still_known[one.id]))
    await removal.remove_echoes(work, said, forgotten=True)
