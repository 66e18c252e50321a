"""Puts a context together. Each step has a module of its own:

1. `standing`: what bears on any turn.
2. `conversation`: the last turns, if the query wants to go on with them.
3. `matches` and `calendar`: what bears on this turn, by its words and meaning or by the days that it names.
4. `followups` and `changes`: what each of those must not be shown without, and what is evidently outdated.
5. `excerpts` and `block`: which of their sentences are shown, and how.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from factbus.models import Context, ContextRequest
from retrieval.context import calendar, conversation, excerpts, followups
from retrieval.context.block import Block, Line
from retrieval.context.changes import Later, later_changes
from retrieval.context.matches import match_scores, matching
from retrieval.context.query import Query, visible_rows
from retrieval.context.standing import standing_rows
from retrieval.evidence import Question
from retrieval.index import Index
from retrieval.pool import Mask, Pool
from retrieval.rank import best, in_order

# Shares of the budget.
STANDING, PROFILE, CONVERSATION = 0.3, 0.85, 0.45
ASKS_PROFILE = 0.4
ASKS_PAST = 0.5
TOKENS_A_MATCH = 15  # so that a large budget looks at more matches
FEWEST_MATCHES, MOST_MATCHES = 20, 200
BEST_MATCHES = 3
GENEROUS = 4  # the first lines bring whatever was said soon after them
MISSES = 4  # matches in a row that do not fit, after which the block counts as full


def assemble(
    indexes: Sequence[Index], request: ContextRequest, question: Question, intents: Mapping[str, float]
) -> Context:
    pool = Pool(indexes)
    visible = visible_rows(pool, request.session)
    if not visible.any():
        return Context("", [])
    if "relevant" not in request.include:
        block = Block(request.budget, None)
        _add_standing(block, pool, visible, question.asker, leave=0)
        return block.context({})
    return _Assembly(Query(pool, visible, question, intents), request).context()


def _add_standing(block: Block, pool: Pool, visible: Mask, asker: str | None, leave: int) -> None:
    rows = standing_rows(pool, visible, asker)
    said = visible & (pool.of_sort("fact") | pool.of_sort("statement"))
    changes = later_changes(pool, said, rows, None)
    for row in rows:
        later = changes.get(row, Later([], False))
        # What may change it comes along, unless that is an everyday remark on the same subject.
        newer = [new for new in later.rows if pool.column("change")[new] >= 0.5][:1]
        lines = (_standing_line(pool, one) for one in (newer if later.replaced else [row, *newer]))
        block.add(lines, dated=False, leave=leave)


def _standing_line(pool: Pool, row: int) -> Line:
    return Line(pool.item(row), excerpts.standing_excerpt(pool, row), _wish(pool, row))


def _wish(pool: Pool, row: int) -> str:
    item = pool.item(row)
    is_wish = item.chat and item.sort != "assistant" and pool.column("instruction")[row] >= 0.5
    return ("wish" if item.speaker else "their wish") if is_wish else ""


class _Assembly:
    def __init__(self, query: Query, request: ContextRequest) -> None:
        self._query = query
        self._pool = query.pool
        self._request = request
        self._block = Block(request.budget, query.at)
        self._periods = calendar.asked_periods(query)
        self._ranks: dict[str, int] = {}

    def context(self) -> Context:
        query, block, budget = self._query, self._block, self._request.budget
        matches = self._matches()
        statements = query.statements & query.visible
        changes = later_changes(self._pool, statements, matches, query.relevance)
        outdated = {
            row for row, later in changes.items() if later.replaced and query.intents["past"] < ASKS_PAST
        }
        self._changes, self._outdated = changes, outdated

        self._add_matches(matches[:1], leave=int(budget * STANDING / 2))
        if query.intents["resume"] >= conversation.RESUMES:
            self._add_conversation(leave=block.room - int(budget * CONVERSATION))
        if "standing" in self._request.include:
            share = int(budget * (PROFILE if query.intents["profile"] >= ASKS_PROFILE else STANDING))
            self._add_matches(matches[1:BEST_MATCHES], leave=share)
            current = query.visible.copy()
            current[list(outdated)] = False
            _add_standing(block, self._pool, current, query.asker, leave=max(0, block.room - share))
        self._add_matches(matches, leave=0)
        return block.context(self._ranks)

    def _matches(self) -> list[int]:
        """Best first."""
        query, pool = self._query, self._pool
        wanted = matching(query)
        scores = match_scores(query, wanted)
        dated = calendar.calendar_points(query, self._periods)
        if self._periods:
            intents = query.intents
            if (channel := conversation.named_channel(query)).any():
                dated[~channel] /= 2
            # Words such as "tomorrow" match whatever was once said to be tomorrow.
            by_date = min(1, intents["agenda"] + intents["conversation"] + 0.2)
            scores = scores * (1 - 0.6 * by_date) + dated * (0.4 + by_date)
            wanted |= (dated > 0) & (intents["general"] < 0.6)
            if intents["agenda"] >= 0.3:
                wanted &= ~calendar.other_days(query, self._periods, dated)
        rows = np.flatnonzero(wanted)
        count = min(max(self._request.budget // TOKENS_A_MATCH, FEWEST_MATCHES), MOST_MATCHES)
        ranked = in_order(pool, best(pool, rows, scores, count), scores) if len(rows) else []
        # An agent may have published the very turn that it now asks about.
        return [row for row in ranked if pool.item(row).fact or pool.item(row).words != query.text]

    def _add_matches(self, matches: list[int], leave: int) -> None:
        misses = 0
        for row in matches:
            rows = self._with_sequels(row)
            length = excerpts.BEST if len(self._ranks) < BEST_MATCHES else excerpts.OTHER
            lines = [self._line(one, length) for one in rows if self._pool.item(one) not in self._block]
            if self._block.add(lines, leave=leave) or (not self._ranks and self._block.add_cut(lines)):
                misses = 0
                for one in rows:
                    self._ranks.setdefault(self._pool.item(one).id, len(self._ranks))
            elif (misses := misses + 1) == MISSES:
                return

    def _with_sequels(self, row: int) -> list[int]:
        """The rows to show for a match, those that may change it first."""
        query, later = self._query, self._changes.get(row)
        newer, generous = later.rows if later else [], len(self._ranks) < GENEROUS
        if row in self._outdated:
            return (
                self._with_sequels(newer[0])
                if newer[0] in self._changes
                else [newer[0], *followups.followups(query, newer[0], generous)]
            )
        after = followups.followups(query, row, generous)
        if query.questions[row] and not after:
            return []
        rows = [*newer, row, *after, *followups.lead_in(query, row), *followups.same_statement(query, row)]
        return [one for one in dict.fromkeys(rows) if one not in self._outdated]

    def _add_conversation(self, leave: int) -> None:
        channel = conversation.named_channel(self._query)
        for row in conversation.last_conversation(
            self._query, channel if channel.any() else self._query.visible
        ):
            item = self._pool.item(row)
            if item.words != self._query.text and not self._block.add(
                [self._line(row, excerpts.OTHER)], leave=leave
            ):
                return

    def _line(self, row: int, length: int) -> Line:
        item = self._pool.item(row)
        date = (
            ""
            if item.sort == "assistant"
            else calendar.date_remark(item, self._query.at, bool(self._periods))
        )
        return Line(item, excerpts.relevant_excerpt(self._query, row, length), _wish(self._pool, row) or date)
