"""Factbus beside its peers: the same inputs, Postgres and model double, each side at its best setting."""

import random
import sys
from functools import partial

from benchmarks.speed import bare, ours, peers, report, texts
from benchmarks.speed.ours import Chats
from benchmarks.speed.peers import Job, Setting
from benchmarks.speed.report import Line
from benchmarks.speed.rig import Rig, open_rig
from benchmarks.speed.timing import PAUSE, Figure, best, chunks

HINDSIGHT_TOKENS = Figure(2_900, "tokens", "Hindsight 1.2.0, extraction alone, not rerun")

MEM0_ALONE = [Setting(1, 1, "HNSW"), Setting(1, 1, "exact scan")]
MEM0_BUSY = [
    Setting(2, 1, "exact scan"),
    Setting(2, 4, "HNSW"),
    Setting(2, 4, "exact scan"),
    Setting(4, 1, "exact scan"),
]
MEM0_WAITING = [Setting(2, 32, "HNSW"), Setting(2, 32, "exact scan"), Setting(2, 64, "exact scan")]
LANGGRAPH = [Setting(2, 4, "threads"), Setting(4, 16, "threads"), Setting(2, 32, "threads")]
LANGGRAPH_ASYNC = [Setting(1, 64, "async"), Setting(2, 32, "async")]
COALESCING = "beside LangGraph's async store, which joins concurrent calls"


def _adds(chats: Chats, size: int, settings: list[Setting], model: str = "instant", pause: float = 0) -> Job:
    calls = [(f"person{number}", said) for number, chat in enumerate(chats) for said in chunks(chat, size)]
    return Job("mem0", "add", calls, settings, model, pause=pause)


def _pairs(known: list[texts.Statement]) -> list[tuple[str, str]]:
    return [(f"{one.category}/{one.key}", one.value) for one in known]


async def ingest(rig: Rig, compare: bool) -> list[Line]:
    chats = texts.conversations(rig.size(1500, 100), 1, "ingest")
    with rig.factbus("instant") as install:
        figure = best(
            [await ours.ingest(install, chats, *how) for how in [(64, 1), (256, 1), (8, 25), (4, 250)]]
        )
    peer = peers.rate(rig, _adds(chats, 1, MEM0_BUSY), "messages") if compare else None
    return [Line("Ingest until searchable, one message per conversation", figure, peer, times=3)]


async def backlog(rig: Rig, compare: bool) -> list[Line]:
    chats = texts.conversations(rig.size(250, 12), 20, "backlog")
    with rig.factbus("instant") as install:
        figure = best([await ours.ingest(install, chats, *how) for how in [(32, 20), (4, 200), (3, 1000)]])
    single, batched = (
        peers.rate(rig, _adds(chats, size, MEM0_BUSY[:3]), "messages") if compare else None
        for size in (1, 20)
    )
    return [
        Line("Backlog of 20 per conversation, mem0 unbatched", figure, single, times=10),
        Line("Backlog of 20 per conversation, mem0 given the batches", figure, batched, times=2),
    ]


async def slow(rig: Rig, compare: bool) -> list[Line]:
    chats, figures = texts.conversations(rig.size(1500, 100), 1, "slow"), []
    for calls in ("", 256):
        with rig.factbus("slow", FACTBUS_MODEL_CALLS=calls) as install:
            note = f", FACTBUS_MODEL_CALLS={calls}" if calls else ", default settings"
            figures.append(await ours.ingest(install, chats, 16, 50, note))
    peer = peers.rate(rig, _adds(chats, 1, MEM0_WAITING, "slow"), "messages") if compare else None
    return [Line("Ingest with a 300 ms model", best(figures), peer, times=4)]


async def pushed(rig: Rig, compare: bool) -> list[Line]:
    chats = texts.conversations(rig.size(2000, 100), 5, "pushed")
    with rig.factbus(without="index") as install:
        figure = best([(await ours.pushed(install, chats, *how))[0] for how in [(4, 100), (2, 1000)]])
    few = chats[: len(chats) // 5]
    with rig.factbus(FACTBUS_EMBEDDER_URL="") as install:
        indexing, lag = await ours.pushed(install, few, 4, 100)
    ceiling = bare.throughput(rig, [text for chat in chats for text in chat]) if compare else None
    return [
        Line(
            "Built-in extractor, publish to pushed, `index` paused (bare pipeline)",
            figure,
            ceiling,
            times=0.2,
        ),
        Line("The same with `index` running the default local embedder", indexing),
        Line("Vector lag then, from the last push", Figure(lag, "s", f"after {5 * len(few):,} messages")),
    ]


async def lone(rig: Rig, compare: bool) -> list[Line]:
    chats = texts.conversations(rig.size(500, 40), 1, "lone")
    with rig.factbus() as install:
        figure = await ours.lone_pushed(install, chats)
    ceiling = bare.lone(rig, [text for (text,) in chats]) if compare else None
    steady = "p99 under 4x its p50", (figure.p99 or 0) < 4 * figure.value
    return [Line("One message, publish to pushed (bare pipeline)", figure, ceiling, within=4, also=steady)]


async def searchable(rig: Rig, compare: bool) -> list[Line]:
    chats = texts.conversations(rig.size(200, 20), 1, "searchable")
    with rig.factbus("instant") as install:
        figure = await ours.lone_searchable(install, chats)
    peer = peers.delay(rig, _adds(chats, 1, MEM0_ALONE, pause=PAUSE)) if compare else None
    return [Line("One message until searchable", figure, peer, times=1)]


async def search(rig: Rig, compare: bool) -> list[Line]:
    known = texts.statements(rig.size(10_000, 400), "search")
    asked = random.Random(0).sample(known[20:], rig.size(300, 50))
    with rig.factbus("instant") as install:
        figures = await ours.search(install, known, asked)
    questions = [(one.question, one.text) for one in asked]
    job = Job("mem0", "search", questions, MEM0_ALONE, known=[one.text for one in known])
    peer = peers.delay(rig, job) if compare else None
    return [
        Line(
            f"`{name}` over {len(known):,} facts", one, peer, 2, also=("hit@10 0.98", (one.hits or 0) >= 0.98)
        )
        for name, one in zip(["search", "context"], figures, strict=True)
    ]


async def recall(rig: Rig, compare: bool) -> list[Line]:
    known, work = texts.statements(rig.size(1000, 100), "recall"), "`recall` from the live cache"
    with rig.factbus() as install:
        figure = await ours.recall(install, known, 200)
    if not compare:
        return [Line(work, figure, times=50)]
    said, pairs = [one.text for one in known], _pairs(known)
    jobs = [
        Job("mem0", "get", said * 20, [Setting(1, 1, "HNSW"), Setting(2, 2, "HNSW")], known=said),
        Job("LangGraph", "get", pairs * 20, [Setting(2, 1, "threads"), LANGGRAPH[0]], known=pairs),
    ]
    plain = best([trial for job in jobs for trial in peers.rate(rig, job, "reads").tried])
    joined = peers.rate(rig, Job("LangGraph", "get", pairs * 50, LANGGRAPH_ASYNC, known=pairs), "reads")
    return [Line(work, figure, plain, times=50), Line(f"{work}, {COALESCING}", figure, joined, times=50)]


async def remember(rig: Rig, compare: bool) -> list[Line]:
    known, work = texts.statements(rig.size(10_000, 500), "remember"), "`remember`, 64 concurrent callers"
    with rig.factbus() as install:
        figure = await ours.remember(install, known)
    if not compare:
        return [Line(work, figure, times=1)]
    plain, joined = (
        peers.rate(rig, Job("LangGraph", "put", _pairs(known), settings), "writes")
        for settings in (LANGGRAPH, LANGGRAPH_ASYNC)
    )
    return [Line(work, figure, plain, times=1), Line(f"{work}, {COALESCING}", figure, joined, times=1)]


async def tokens(rig: Rig, compare: bool) -> list[Line]:
    chat, work = (
        texts.noisy_chat(rig.size(200, 20)),
        "Prompt tokens for each message of a chat that is half noise",
    )
    start = rig.prompt_tokens()
    with rig.factbus("counted") as install:
        cpu = await ours.chat(install, chat)
    spent = rig.prompt_tokens() - start
    lines = [Line(work, Figure(spent / len(chat), "tokens", cpu=cpu), HINDSIGHT_TOKENS, times=10)]
    if compare:
        peers.run(rig, _adds([chat], 1, MEM0_ALONE[:1], "counted"))
        peer = Figure((rig.prompt_tokens() - start - spent) / len(chat), "tokens", "mem0")
        lines.append(Line("The same beside mem0", Figure(spent / len(chat), "tokens"), peer, times=10))
    return lines


ROWS = [ingest, backlog, slow, pushed, lone, searchable, search, recall, remember, tokens]


def main() -> int:
    options = report.parser([row.__name__ for row in ROWS], __doc__)
    options.add_argument("--no-peers", action="store_true", help="time Factbus alone")
    arguments = options.parse_args()
    rows = report.chosen(
        options, {row.__name__: partial(row, compare=not arguments.no_peers) for row in ROWS}
    )
    with open_rig(arguments.quick) as rig:
        return report.run(rig, rows, ["Peer", "Factbus"], peers.versions())


if __name__ == "__main__":
    sys.exit(main())
