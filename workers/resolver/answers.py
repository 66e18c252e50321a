"""A short answer is stored with words of its question. They go when the question is deleted."""

from datetime import timedelta

from factbus.models import SPEAKER
from language.keywords import keywords
from memory.audiences import chat_key
from memory.claims import Claim, borrows, claims_of
from memory.drafts import NOTE, Draft
from memory.messages import StoredMessage, said_at
from memory.slots import as_text
from storage import claims, messages
from workers.resolver.unit_of_work import UnitOfWork

ANSWERED_WITHIN = timedelta(hours=1)
NEXT_MESSAGES = 50


async def stored_answers(
    work: UnitOfWork, question: StoredMessage
) -> list[tuple[StoredMessage, list[Claim]]]:
    """The messages after this one that may have answered it, each with its claims."""
    assert question.message
    chat, at = chat_key(question.message.place), said_at(question.message)
    following = await messages.between(work.transaction, chat, at, at + ANSWERED_WITHIN, NEXT_MESSAGES)
    following = [one for one in following if one.id != question.id and one.text]
    made = await claims.of_messages(work.transaction, following)
    return [(one, [claim for claim in made if claim.receipt == one.id]) for one in following]


def without_question(answer: StoredMessage, made: list[Claim], question: str | None) -> list[Claim]:
    """The answer's claims, with a note of its own words in place of those that rest on the question's.

    `question` is None if its words are no longer known.
    """
    assert answer.message
    quoting = [
        claim
        for claim in made
        if (claim.kind == "note" or question)
        and borrows(
            f"{claim.category} {as_text(claim.value)}", answer.message, question or as_text(claim.value)
        )
    ]
    return in_own_words(answer, made, quoting)


def in_own_words(answer: StoredMessage, made: list[Claim], quoting: list[Claim]) -> list[Claim]:
    assert answer.message
    kept = [claim for claim in made if claim not in quoting]
    if quoting and keywords(answer.text):
        note = Draft(SPEAKER, NOTE, answer.text, answer.text, "note", own=True)
        kept += claims_of([note], answer.message, answer.id, quoting[0].agent, quoting[0].arrival, None)
    return kept
