"""Makes notes of the words that no rule read."""

from datetime import datetime

from factbus.models import SPEAKER
from memory.drafts import NOTE, Draft

_NOTE_LENGTH = 600
_MOST_NOTES = 32


def note(text: str, expires_at: datetime | None = None) -> Draft:
    return Draft(SPEAKER, NOTE, text, text, "note", own=True, expires_at=expires_at)


def notes(passages: list[str]) -> list[Draft]:
    """One note of all the passages, or a few if they are long, cut between passages where possible."""
    limit = max(_NOTE_LENGTH, 2 * sum(len(passage) + 1 for passage in passages) // (_MOST_NOTES - 1))
    texts: list[str] = []
    for passage in passages:
        for piece in _pieces(passage, limit):
            if texts and len(texts[-1]) + len(piece) < limit:
                # A line that has no closing mark must not run into the next, as pasted code would.
                texts[-1] += f" {piece}" if texts[-1][-1] in ".!?…" else f"\n{piece}"
            else:
                texts.append(piece)
    return [note(text) for text in texts]


def _pieces(passage: str, limit: int) -> list[str]:
    pieces = []
    start = 0
    while len(passage) - start > limit:
        space = passage.rfind(" ", start + limit // 2, start + limit)
        end = space if space > 0 else start + limit
        pieces.append(passage[start:end].strip())
        start = end
    return [piece for piece in (*pieces, passage[start:].strip()) if piece]
