"""Whether the extractor retires what a later message changes, and nothing else."""

from datetime import UTC, datetime, timedelta

from benchmarks.quality.run import Row, Run, report


def retirement(run: Run) -> None:
    pairs = run.read("updates/pairs.jsonl")
    outcomes = list(zip(pairs, retired(run, pairs, datetime.now(UTC)), strict=True))
    report("Changes: retired", (gone for pair, gone in outcomes if pair["retires"]), "90% with a model")
    report("Look-alikes: wrongly retired", (gone for pair, gone in outcomes if not pair["retires"]), "2%")


def retired(run: Run, pairs: list[Row], now: datetime) -> list[bool]:
    """Each pair is said by a person of its own, a week apart. True if its old statement was a fact and is no more."""

    def say(which: str, days_ago: int) -> None:
        at = now - timedelta(days_ago)
        run.publish(
            [run.message(f"pair-{number}", pair[which], id=which, at=at) for number, pair in enumerate(pairs)]
        )

    def held() -> list[set[str]]:
        pages = (run.client.facts(run.place(f"pair-{number}")) for number in range(len(pairs)))
        return [
            {fact.slot for fact in page.facts if "old" in fact.messages and _states_old(pair, fact.text)}
            for pair, page in zip(pairs, pages, strict=True)
        ]

    say("old", 8)
    before = held()
    say("new", 1)
    return [bool(earlier) and not later for earlier, later in zip(before, held(), strict=True)]


def _states_old(pair: Row, text: str) -> bool:
    word: str = pair.get("stale") or pair["kept"]
    return word.casefold() in text.casefold()
