"""A script for the peers' own environment: run the job in one JSON file, and write its trials to another.

Each trial forks its processes, warms their callers up, starts them together, and stops taking work when the
job's time is up. Every call checks its own result.
"""

import asyncio
import json
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psycopg

Json = Any
Done = tuple[float, float, int]  # a call's start, its end, and its count of facts stored or found
NAMESPACE = ("chat", "reader")
WARM_CALLS = 5


def sql(job: Json, query: str) -> list[Any]:
    with psycopg.connect(job["database_url"], autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchall() if cursor.description else []


def require(holds: object) -> int:
    if not holds:
        raise RuntimeError("the peer did not do the work")
    return 1


class Mem0:
    def __init__(self, job: Json, setting: Json) -> None:
        from mem0 import Memory

        self.job = job
        store = {
            "connection_string": job["database_url"],
            "embedding_model_dims": 384,
            "hnsw": setting["variant"] == "HNSW",
            "minconn": min(setting["callers"], 8),
            "maxconn": 16,
        }
        self.memory = Memory.from_config(
            {
                "llm": {"provider": "openai", "config": {"model": job["model"]}},
                "embedder": {"provider": "openai", "config": {"embedding_dims": 384}},
                "vector_store": {"provider": "pgvector", "config": store},
                # A file for each process, so that they never wait for each other's lock.
                "history_db_path": f"{os.environ['MEM0_DIR']}/{os.getpid()}-{time.time_ns()}.db",
            }
        )

    def prepare(self) -> None:
        """Reads keep the facts of the trial before, with or without the index."""
        job, store = self.job, self.memory.vector_store
        if not job["known"]:
            sql(job, "DROP TABLE IF EXISTS mem0")
        store.create_col()
        if not store.use_hnsw:
            sql(job, "DROP INDEX IF EXISTS mem0_hnsw_idx")
        if job["known"] and "ids" not in job:
            for start in range(0, len(job["known"]), 100):
                self.add(["reader", job["known"][start : start + 100]])
            job["ids"] = dict(sql(job, "SELECT payload->>'data', id::text FROM mem0"))
            require(len(job["ids"]) == len(job["known"]))
        store.connection_pool.close()

    def warm_up(self, item: Json) -> None:
        if self.job["known"]:
            getattr(self, self.job["call"])(item)
        elif self.job["model"] != "counted":
            self.add([f"warm{time.time_ns()}", item[1]])

    def add(self, item: Json) -> int:
        person, said = item
        added = self.memory.add([{"role": "user", "content": text} for text in said], user_id=person)
        require(len(added["results"]) == sum(text not in self.job["chatter"] for text in said))
        return len(said)

    def search(self, item: Json) -> int:
        question, text = item
        found = self.memory.search(question, filters={"user_id": "reader"}, top_k=10)["results"]
        return int(text in [one["memory"] for one in found])

    def get(self, text: str) -> int:
        return require(self.memory.get(self.job["ids"][text])["memory"] == text)


class LangGraph:
    """A store takes one call at a time, so each thread has its own."""

    def __init__(self, job: Json, setting: Json) -> None:
        from langgraph.store.postgres import PostgresStore

        self.job = job
        self._opened = PostgresStore.from_conn_string(job["database_url"])
        self.store = self._opened.__enter__()

    def prepare(self) -> None:
        self.store.setup()
        sql(self.job, "TRUNCATE store")
        for item in self.job["known"]:
            self.put(item)
        self.store.conn.close()

    def warm_up(self, item: Json) -> None:
        self.store.get(NAMESPACE, item[0])

    def put(self, item: Json) -> int:
        self.store.put(NAMESPACE, item[0], {"value": item[1]})
        return 1

    def get(self, item: Json) -> int:
        return require(self.store.get(NAMESPACE, item[0]).value == {"value": item[1]})


PEERS: dict[str, type[Mem0 | LangGraph]] = {"mem0": Mem0, "LangGraph": LangGraph}


def with_threads(
    job: Json, setting: Json, items: list[Json], start: Callable[[], Iterator[Json]]
) -> list[Done]:
    kind, callers = PEERS[job["peer"]], setting["callers"]
    peers = [kind(job, setting)] * callers if kind is Mem0 else [kind(job, setting) for _ in range(callers)]

    def caller(peer: Any) -> list[Done]:
        done, call = [], getattr(peer, job["call"])
        for item in waiting:
            started, count = time.monotonic(), call(item)
            done.append((started, time.monotonic(), count))
            if job["pause"]:
                time.sleep(job["pause"])
        return done

    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(lambda peer: peer.warm_up(items[0]), (peers * WARM_CALLS)[: max(callers, WARM_CALLS)]))
        waiting = start()
        return [one for done in pool.map(caller, peers) for one in done]


async def with_tasks(job: Json, setting: Json, start: Callable[[], Iterator[Json]]) -> list[Done]:
    """LangGraph's async store, which joins concurrent calls into batches."""
    from langgraph.store.postgres import AsyncPostgresStore

    async def caller() -> None:
        for key, value in waiting:
            started = time.monotonic()
            if job["call"] == "put":
                await store.aput(NAMESPACE, key, {"value": value})
            else:
                require((await store.aget(NAMESPACE, key)).value == {"value": value})
            done.append((started, time.monotonic(), 1))

    done: list[Done] = []
    async with AsyncPostgresStore.from_conn_string(job["database_url"]) as store:
        await store.aget(NAMESPACE, "warm")
        waiting = start()
        await asyncio.gather(*(caller() for _ in range(setting["callers"])))
    return done


def share(job: Json, setting: Json, number: int, barrier: Any, results: Any) -> None:
    """One process's part of a trial."""
    items = job["items"][number :: setting["processes"]]

    def start() -> Iterator[Json]:
        barrier.wait(120)
        deadline = time.monotonic() + job["seconds"]
        return filter(lambda _: time.monotonic() < deadline, items)  # unlike a generator, safe in threads

    done = None
    try:
        if setting["variant"] == "async":
            done = asyncio.run(with_tasks(job, setting, start))
        else:
            done = with_threads(job, setting, items, start)
    finally:
        results.put(done)


def trial(job: Json, setting: Json) -> list[Done]:
    PEERS[job["peer"]](job, setting).prepare()
    if job["known"]:
        sql(job, "VACUUM ANALYZE")
    fork = multiprocessing.get_context("fork")
    barrier, results = fork.Barrier(setting["processes"]), fork.SimpleQueue()
    processes = [
        fork.Process(target=share, args=(job, setting, number, barrier, results))
        for number in range(setting["processes"])
    ]
    for process in processes:
        process.start()
    shares = [results.get() for _ in processes]
    for process in processes:
        process.join()
    require(None not in shares)
    done = [one for part in shares for one in part]
    if job["call"] == "put":
        require(sql(job, "SELECT count(*) FROM store") == [(len(done),)])
    return done


if __name__ == "__main__":
    with open(sys.argv[1]) as source, open(sys.argv[2], "w") as target:  # noqa: PTH123
        job = json.load(source)
        json.dump([trial(job, setting) for setting in job["settings"]], target)
