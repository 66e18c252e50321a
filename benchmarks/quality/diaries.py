"""Whether the context answers natural questions after weeks of natural talk."""

import random
import secrets
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import NamedTuple

import msgspec

from benchmarks.quality.retrieval import GENERAL_QUESTIONS
from benchmarks.quality.run import Row, Run, report
from factbus import Message, Place

BUDGET, TECHNICAL_BUDGET = 600, 800
PADDING = 1000
AROUND_A_CHANGE = 60


class Answer(NamedTuple):
    question: Row
    block: str

    def holds(self, words: list[str]) -> bool:
        return any(word.casefold() in self.block.casefold() for word in words)

    @property
    def answerable(self) -> bool:
        return all(map(self.holds, self.question["need"])) and not self.holds(self.question.get("never", []))

    @property
    def clean(self) -> bool:
        return self.answerable and not self.holds(self.question.get("stale", []))


class Diary:
    """A diary, published under ids of its own so that it never meets another copy of itself."""

    def __init__(self, run: Run, diary: Row, older: list[str] | None = None) -> None:
        self._client, self._tag = run.client, f"x{secrets.token_hex(4)}"
        self.questions, self.now = diary["questions"], datetime.fromisoformat(diary["now"])
        if diary["links"]:
            run.client.link(*(f"{handle}-{self._tag}" for handle in diary["links"]))
        messages = [msgspec.convert(self._own(message), Message) for message in diary["messages"]]
        self.home = next(message for message in messages if not message.group).place
        where, start = {"channel": self.home.channel, "sender": self.home.sender}, messages[0].at
        padding = [
            Message(**where, id=f"older-{number}", text=text, at=start - timedelta(hours=3 * number))
            for number, text in enumerate(older or [], 1)
        ]
        run.publish([*reversed(padding), *messages])

    def answers(self, budget: int = BUDGET) -> Iterator[Answer]:
        for question in self.questions:
            yield Answer(question, self.ask(question["query"], Place(**self._own(question["place"])), budget))

    def ask(self, query: str, place: Place, budget: int = BUDGET) -> str:
        return self._client.context(query, place, at=self.now, budget=budget).text

    def _own(self, fields: Row) -> Row:
        return fields | {
            name: f"{fields[name]}-{self._tag}" for name in ("sender", "group") if fields.get(name)
        }


def diaries(run: Run) -> None:
    published = [Diary(run, diary) for diary in run.read_all("diaries/*.json")]
    answers = [answer for diary in published for answer in diary.answers()]
    report("Diaries: answerable", (answer.answerable for answer in answers), "92%")
    report("Diaries: clean", (answer.clean for answer in answers), "82%")
    by_kind = defaultdict(list)
    for answer in answers:
        by_kind[answer.question["kind"]].append(answer.answerable)
    for kind, outcomes in by_kind.items():
        report(f"  answerable, of the kind {kind}", outcomes)
    sizes = [len(diary.ask(query, diary.home)) for diary in published for query in GENERAL_QUESTIONS]
    report("Diaries: an off-topic block is under 1,000 characters", (size < 1000 for size in sizes))
    print(f"Diaries: an off-topic block has {fmean(sizes):.0f} characters on average")


def padded_diaries(run: Run) -> None:
    rng = random.Random(0)
    published = [
        Diary(run, diary, rng.sample(unrelated(run), PADDING)) for diary in run.read_all("diaries/*.json")
    ]
    answerable = (answer.answerable for diary in published for answer in diary.answers())
    report("Diaries after 1,000 older messages: answerable", answerable, "85%")


def technical(run: Run) -> None:
    [chats] = run.read_all("technical.json")
    answers = (answer for chat in chats for answer in Diary(run, chat).answers(TECHNICAL_BUDGET))
    report("Technical chats: the instruction is shown", (answer.answerable for answer in answers), "90%")


def changes(run: Run) -> None:
    """Each pair is said by a person of its own, among unrelated messages that come six hours apart."""
    pairs, texts, rng = run.read("updates/pairs.jsonl"), unrelated(run), random.Random(0)
    start, messages = datetime.now(UTC) - timedelta(days=30), []
    for number, pair in enumerate(pairs):
        said = rng.sample(texts, AROUND_A_CHANGE)
        said.insert(rng.randrange(25), pair["old"])
        said.insert(rng.randrange(35, 60), pair["new"])
        messages += (
            run.message(f"change-{number}", text, id=str(turn), at=start + timedelta(hours=6 * turn))
            for turn, text in enumerate(said)
        )
    run.publish(messages)
    shown = defaultdict(list)
    for number, pair in enumerate(pairs):
        answer = Answer(pair, run.client.context(pair["question"], run.place(f"change-{number}")).text)
        shown[pair["retires"]].append(
            (answer.holds([pair.get("stale") or pair["kept"]]), answer.holds([pair["fresh"]]))
        )
    report(
        "Changes: only the outdated one is shown", (old and not new for old, new in shown[True]), "under 5%"
    )
    report("Changes: the newer one is shown", (new for _, new in shown[True]))
    report("Changes: only the newer one is shown", (new and not old for old, new in shown[True]))
    report("Look-alikes: the older one is still shown", (old for old, _ in shown[False]))


def unrelated(run: Run) -> list[str]:
    """Everyday talk, and requests to an assistant."""
    talk = [row["en"] for row in run.read("xdailydialog/turns.jsonl")]
    return talk + [row["text"] for row in run.read("sgd/user_turns.jsonl")[:1500]]
