"""Puts a context together. Each step has a module of its own:

1. `matches` and `calendar`: what bears on this turn, by its words and meaning or by the days that it names.
2. `followups` and `changes`: what each of those must not be shown without, and what is evidently outdated.
3. `conversation`: the last turns, if the query wants to go on with them.
4. `standing`: what bears on any turn.
5. `excerpts` and `block`: which of their sentences are shown, and how.
"""

from collections.abc import Mapping, Sequence

from factbus.models import Context, ContextRequest
from retrieval.context import calendar, conversation, excerpts, followups
from retrieval.context.block import SHORTEST_LINE, Block, Line
from retrieval.context.changes import later_changes
from retrieval.context.matches import ranked_matches
from retrieval.context.query import Query, visible_rows
from retrieval.context.standing import add_standing, wish_remark
from retrieval.evidence import Question
from retrieval.index import Index
from retrieval.pool import Pool

# Shares of the budget.
STANDING = 0.3
STANDING_IN_GROUP = 0.12  # beside good matches: little of what a group says is meant for the assistant
PROFILE = 0.85  # the standing part's, for "what do you know about me?"
CONVERSATION = 0.45
OFF_TOPIC = 0.38  # the whole block's, when nothing matches well

TOKENS_A_MATCH = 15  # so that a large budget looks at more matches
FEWEST_MATCHES, MOST_MATCHES = 20, 200
DOUBTFUL_MATCHES = 2
BEST_MATCHES = 3  # these come before the standing part, at greater length and with more of what followed them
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
        add_standing(block, pool, visible, question.asker, block.room, block.room)
        return block.context({})
    return _Assembly(Query(pool, visible, question, intents), request).context()


class _Assembly:
    def __init__(self, query: Query, request: ContextRequest) -> None:
        self._query = query
        self._pool = query.pool
        self._budget = request.budget
        self._with_standing = "standing" in request.include
        self._block = Block(request.budget, query.at)
        self._ranks: dict[str, int] = {}
        count = min(max(request.budget // TOKENS_A_MATCH, FEWEST_MATCHES), MOST_MATCHES)
        self._matches, self._sure = ranked_matches(query, count, lenient=self._with_standing)
        # What resembles "what is on tomorrow?" is no likelier to be a change for that.
        relevance = None if calendar.asks_by_date(query) else query.relevance
        self._changes = later_changes(query.pool, query.statements, self._matches, relevance)
        self._outdated = {
            row for row, later in self._changes.items() if later.replaced and not query.asks("past")
        }

    def context(self) -> Context:
        query, block, matches = self._query, self._block, self._matches
        if not (self._sure or query.asks("resume") or query.asks("profile")):
            block.room -= self._tokens(1 - OFF_TOPIC)
            matches = matches[:DOUBTFUL_MATCHES]
        self._add_matches(matches[:1], leave=self._tokens(STANDING / 2) * self._with_standing)
        if query.asks("resume"):
            self._add_conversation(leave=block.room - self._tokens(CONVERSATION))
        if self._with_standing:
            in_group = query.question.in_group and self._sure
            share = PROFILE if query.asks("profile") else STANDING_IN_GROUP if in_group else STANDING
            self._add_matches(matches[1:BEST_MATCHES], leave=self._tokens(share))
            current = query.visible.copy()
            current[list(self._outdated)] = False
            for_health = self._tokens(max(share, 1.5 * STANDING))
            add_standing(block, self._pool, current, query.question.asker, self._tokens(share), for_health)
        self._add_matches(matches, leave=0)
        return block.context(self._ranks)

    def _tokens(self, share: float) -> int:
        return int(self._budget * share)

    def _add_matches(self, matches: list[int], leave: int) -> None:
        misses = 0
        for row in matches:
            if self._ranks and self._block.room - leave < SHORTEST_LINE:
                return
            rows = self._with_sequels(row)
            length = excerpts.BEST if len(self._ranks) < BEST_MATCHES else excerpts.OTHER
            new = (one for one in rows if self._pool.item(one) not in self._block)
            lines = [self._line(one, length if one == row else excerpts.BESIDE) for one in new]
            must_show = self._sure and not self._ranks
            if self._block.add(lines, leave=leave) or (must_show and self._block.add_cut(lines)):
                misses = 0
                for one in rows:
                    self._ranks.setdefault(self._pool.item(one).id, len(self._ranks))
            elif (misses := misses + 1) == MISSES:
                return

    def _with_sequels(self, row: int) -> list[int]:
        """The rows to show for a match, those that may change it first."""
        query, newer = self._query, self._changes[row].rows if row in self._changes else []
        if row in self._outdated:
            return self._with_sequels(newer[0])
        after = followups.followups(query, row, generous=len(self._ranks) < BEST_MATCHES)
        if query.questions[row] and not after:
            return []
        rows = [*newer, row, *after, *followups.lead_in(query, row), *followups.same_statement(query, row)]
        return [one for one in dict.fromkeys(rows) if one not in self._outdated]

    def _add_conversation(self, leave: int) -> None:
        for row in conversation.last_conversation(self._query):
            if not self._block.add([self._line(row, excerpts.OTHER)], leave=leave):
                return

    def _line(self, row: int, length: int) -> Line:
        remark = wish_remark(self._pool, row) or calendar.date_remark(self._query, row)
        return Line(self._pool.item(row), excerpts.relevant_excerpt(self._query, row, length), remark)
