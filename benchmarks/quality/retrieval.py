"""What `search` and `context` find."""

import time
from collections import defaultdict
from collections.abc import Set
from datetime import UTC, datetime, timedelta
from statistics import quantiles

from benchmarks.quality.run import Row, Run, report, report_kept, utc
from factbus.models import Fact, Part

# Written for this run, by a model: questions that no one's preferences bear on.
GENERAL_QUESTIONS = (
    "What is the capital of Uruguay?",
    "How do I undo my last git commit?",
    "Who painted the ceiling of the Sistine Chapel?",
    "What is the square root of 1,764?",
    "Why do leaves change colour in autumn?",
    "How do you say thank you in Finnish?",
    "How does a nuclear reactor make electricity?",
    "What is the chemical formula of table salt?",
    "Write a regular expression that matches a date.",
    "When did the Roman Empire end?",
    "How deep is the Mariana Trench?",
    "What is the difference between a bond and a share?",
    "Can you explain how vaccines are approved?",
    "How do I file a tax return?",
    "What causes earthquakes?",
    "How many bytes are in a kilobyte?",
    "Who is the head of state of Canada?",
    "What does habeas corpus mean?",
    "How do bees make honey?",
    "Summarise the causes of the First World War.",
)


def locomo(run: Run) -> None:
    """Each conversation is a group chat. All turns of a session share one time, as in the source."""
    turns, questions = run.read("locomo/turns.jsonl"), run.read("locomo/qa.jsonl")
    messages = [
        run.message(
            t["speaker"], t["text"], group=t["conv"], id=t["id"], at=utc(t["ts"]), sender_name=t["speaker"]
        )
        for t in turns
    ]
    receipts = zip(turns, run.publish(messages), strict=True)
    evidence = {(question["conv"], turn) for question in questions for turn in question["evidence"]}
    report_kept("LoCoMo evidence", [receipt for t, receipt in receipts if (t["conv"], t["id"]) in evidence])

    searched: dict[str, list[float]] = defaultdict(list)
    in_context, seconds = [], []
    for question in filter(lambda question: question["evidence"], questions):
        place = run.place("reader", question["conv"])
        start = time.perf_counter()
        facts = run.client.search(question["question"], place=place, limit=10)
        seconds.append(time.perf_counter() - start)
        searched[question["conv"]].append(_recall(question, facts))
        context = run.client.context(question["question"], place)
        in_context.append(_recall(question, context.facts, {turn.id for turn in context.turns}))
    report("LoCoMo: evidence recall@10", (score for scores in searched.values() for score in scores), "82%")
    for conversation, scores in searched.items():
        report(f"  {conversation}", scores)
    report("LoCoMo: evidence in the context", in_context, "80%")
    percentiles = quantiles(seconds, n=100)
    print(
        f"LoCoMo: search takes {percentiles[49] * 1000:.1f} ms at p50, {percentiles[94] * 1000:.1f} ms at p95"
    )


def _recall(question: Row, facts: list[Fact], turns: Set[str | None] = frozenset()) -> float:
    evidence = set(question["evidence"])
    return len(evidence & {*turns, *(message for fact in facts for message in fact.messages)}) / len(evidence)


def longmemeval(run: Run) -> None:
    """One person says the evidence of every question."""
    questions = run.read("longmemeval/knowledge_update.jsonl")
    said = [{f"{q['id']}:{n}": turn for n, turn in enumerate(q["evidence"])} for q in questions]
    turns = sorted((pair for own in said for pair in own.items()), key=lambda pair: pair[1]["ts"])
    run.publish(
        [run.message("pooled", t["text"], id=id_, at=utc(t["ts"]), role=t["role"]) for id_, t in turns]
    )
    outcomes = []
    for question, own in zip(questions, said, strict=True):
        facts = run.client.search(question["question"], place=run.place("pooled"), limit=10)
        times = [own[message]["ts"] for fact in facts for message in fact.messages if message in own]
        outcomes.append(times[:1] == [max(turn["ts"] for turn in own.values())])
    report("LongMemEval: newer evidence found, ahead of the older", outcomes, "85%")


def prefeval(run: Run) -> None:
    """Person n holds the nth preference of every topic; a short topic starts over."""
    topics: dict[str, list[Row]] = defaultdict(list)
    for row in run.read("prefeval/explicit.jsonl"):
        topics[row["topic"]].append(row)
    people = range(max(map(len, topics.values())))
    now = datetime.now(UTC)
    run.publish(
        [
            run.message(
                f"pref-{n}", rows[n % len(rows)]["preference"], id=topic, at=now - timedelta(days=days)
            )
            for n in people
            for days, (topic, rows) in enumerate(topics.items())
        ]
    )

    def context(person: int, question: str, *include: Part) -> list[Fact]:
        place = run.place(f"pref-{person % len(people)}")
        return run.client.context(question, place, include=include or None).facts

    found = (
        any(topic in fact.messages for fact in context(n, row["question"]))
        for topic, rows in topics.items()
        for n, row in enumerate(rows)
    )
    report("PrefEval: the preference is in the context", found, "88%")
    general = (not context(n, question, "relevant") for n in people for question in GENERAL_QUESTIONS)
    report("PrefEval: `relevant` is empty for general questions", general, "90%")
    _report_other_topics(run, topics)
    others = (
        not context(n, row["question"], "relevant") for n, row in enumerate(run.read("locomo/qa.jsonl"))
    )
    report("PrefEval: `relevant` is empty for LoCoMo's questions", others, "90%")


def _report_other_topics(run: Run, topics: dict[str, list[Row]]) -> None:
    """The hard case for silence: a request for advice, from someone with preferences on nearby topics."""
    run.publish(
        [
            run.message(f"without-{left_out}", rows[n % len(rows)]["preference"], id=topic)
            for n, left_out in enumerate(topics)
            for topic, rows in topics.items()
            if topic != left_out
        ]
    )
    empty = (
        not run.client.context(row["question"], run.place(f"without-{topic}"), include=["relevant"]).facts
        for topic, rows in topics.items()
        for row in rows
    )
    report("PrefEval: `relevant` is empty when only other topics are known", empty)
