"""What is dropped, what is kept, and what is wrongly replaced."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from benchmarks.quality.run import Run, report, report_kept

LANGUAGES = ("en", "de", "it", "zh")
NAMES = (
    *("Sarah", "Mike", "Priya", "Carlos", "Emma", "Ahmed", "Yuki", "Olga", "Tom", "Aisha"),
    *("Lars", "Maria", "Chen", "Dave", "Fatima", "Luca", "Nina", "Kwame", "Jess", "Ivan"),
)


def nps_chat(run: Run) -> None:
    """The corpus has "User59" where its posts had a name, so a first name is put back."""
    posts = [row["text"] for row in run.read("nps_chat/noise.jsonl")]
    for style, names in (("capitalised", NAMES), ("lower-case", [name.lower() for name in NAMES])):
        receipts = run.publish_apart(f"nps-{style}", (_with_names(post, names) for post in posts))
        report(f"NPS Chat noise, {style} names: dropped", (one.status == "noise" for one in receipts))


def _with_names(post: str, names: Sequence[str]) -> str:
    return re.sub(r"User(\d+)", lambda user: names[int(user[1]) % len(names)], post)


def sgd(run: Run) -> None:
    rows = run.read("sgd/user_turns.jsonl")
    noise = run.publish_apart("sgd-noise", (row["text"] for row in rows if row["label"] == "noise"))
    report("SGD noise: dropped", (receipt.status == "noise" for receipt in noise))
    facts = run.publish_apart("sgd-fact", (row["text"] for row in rows if row["label"] == "fact"))
    report_kept("SGD facts", facts)


def msc(run: Run) -> None:
    """A person's facts are all true together, so any that stops being current was wrongly superseded."""
    start = datetime.now(UTC) - timedelta(hours=1)
    people = {f"msc-{n}": row["facts"] for n, row in enumerate(run.read("msc/facts.jsonl"))}
    messages = [
        run.message(person, text, id=str(n), at=start + timedelta(seconds=n))
        for person, texts in people.items()
        for n, text in enumerate(texts)
    ]
    receipts = run.publish(messages)
    report_kept("MSC facts", receipts)
    current = {fact.id for person in people for fact in run.client.facts(place=run.place(person)).facts}
    lost = (not current.issuperset(receipt.facts) for receipt in receipts if receipt.status == "stored")
    report("MSC facts: wrongly superseded", lost, "under 0.5%")


def xdailydialog(run: Run) -> None:
    rows = run.read("xdailydialog/turns.jsonl")
    dropped = {}
    for language in LANGUAGES:
        receipts = run.publish_apart(f"daily-{language}", (row[language] for row in rows))
        dropped[language] = [receipt.status == "noise" for receipt in receipts]
        report(f"XDailyDialog {language}: dropped", dropped[language])
    for language in LANGUAGES[1:]:
        pairs = zip(dropped["en"], dropped[language], strict=True)
        report(
            f"XDailyDialog {language}: treated as the English turn is", (en == other for en, other in pairs)
        )
