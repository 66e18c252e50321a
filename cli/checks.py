"""The doctor's checks. Each uses the real thing, and raises with the cause and the fix."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Callable

from msgspec import Struct
from redis import exceptions

from bus import health, status
from bus.admission import RedisFull
from bus.connection import connect, durability_warnings
from factbus._local import home
from factbus.errors import FactbusError, Unavailable
from retrieval.embedders import open_embedder
from runtime.settings import Settings
from storage.health import inspect

MIN_POSTGRES = 15
MIN_REDIS = 7
MIN_FREE_BYTES = 16 * 2**20  # Postgres stops when it cannot make its next log file, which is this large


class Check(Struct):
    name: str
    ok: bool
    detail: str


async def run_checks(settings: Settings) -> list[Check]:
    async def run(check: Callable[[Settings], Awaitable[str]]) -> Check:
        try:
            return Check(check.__name__, True, await check(settings))
        except FactbusError as error:
            return Check(check.__name__, False, str(error))
        except exceptions.RedisError as error:
            return Check(check.__name__, False, _advise(error, "Redis", "REDIS_URL"))

    return list(await asyncio.gather(*map(run, (postgres, redis, workers, model, embedder))))


def full_disk() -> str | None:
    """The cause and the fix, if the servers are those of `factbus up` and its disk is full."""
    if (
        os.environ.get("DATABASE_URL")
        or not home().exists()
        or shutil.disk_usage(home()).free >= MIN_FREE_BYTES
    ):
        return None
    return f"the disk that holds {home()} is full: make room on it"


def _advise(error: Exception, server: str, variable: str) -> str:
    said = str(error).rstrip(".")
    if "No space left" in said or said.startswith("MISCONF"):
        return f"{server} cannot write to its disk: if that is full, make room on it ({said})"
    if isinstance(error, exceptions.ResponseError):
        return f"{server} refuses a command: {said}"
    # Both servers stop when their disk is full.
    return full_disk() or f"{said}: check {variable}, that {server} is running, and that its disk is not full"


async def postgres(settings: Settings) -> str:
    if cause := full_disk():
        raise Unavailable(cause)
    try:
        major, missing, durable, read_only = await asyncio.to_thread(inspect, settings.database_url)
    except Unavailable as error:
        raise Unavailable(_advise(error, "Postgres", "DATABASE_URL")) from None
    if major < MIN_POSTGRES:
        raise Unavailable(f"version {major} is too old: upgrade to {MIN_POSTGRES} or later")
    if read_only:
        raise Unavailable(
            "it is read-only: point DATABASE_URL at the primary, or see whether its disk is full"
        )
    if missing:
        raise Unavailable("the schema is out of date: run `factbus migrate`")
    if not durable:
        raise Unavailable("a crash can lose acknowledged writes: turn on fsync and synchronous_commit")
    return f"version {major}, schema up to date"


async def redis(settings: Settings) -> str:
    async with connect(settings.redis_url) as client:
        version = str((await client.info())["redis_version"])
        if int(version.partition(".")[0]) < MIN_REDIS:
            raise Unavailable(f"version {version} is too old: upgrade to {MIN_REDIS}.0 or later")
        if warnings := await durability_warnings(client):
            raise Unavailable("; ".join(warnings))
        try:
            await health.check(client, health.ALL)
        except RedisFull:
            raise Unavailable(
                "it is at its maxmemory: let the workers drain the backlog, or raise it"
            ) from None
    return f"version {version}"


async def workers(settings: Settings) -> str:
    async with connect(settings.redis_url) as client:
        stages = await status.stages(client, 0)
    if waiting := [f"{stage.name} waits: {stage.waiting_for}" for stage in stages if stage.waiting_for]:
        raise Unavailable("; ".join(waiting))
    unneeded = {"commands"}
    needed = [stage for stage in stages if stage.name not in unneeded]
    if absent := [stage.name for stage in needed if not stage.consumers]:
        raise Unavailable(f"none is running for {', '.join(absent)}: start `factbus worker NAME` for each")
    return ", ".join(f"{stage.consumers} {stage.name}" for stage in needed)


async def model(settings: Settings) -> str:
    if not settings.model:
        return "none is set, so the built-in extractor is used"
    from language.model import ModelExtractor

    extractor = ModelExtractor(settings, lambda *_: None)
    try:
        await extractor.check()
    finally:
        await extractor.close()
    return f"{settings.model} answers"


async def embedder(settings: Settings) -> str:
    opened = open_embedder(settings)
    if opened is None:
        return "none, so facts are found by keyword alone"
    try:
        vectors = await opened.embed(["a check"])
    except Unavailable as error:
        raise Unavailable(
            f"{error}: check FACTBUS_EMBEDDER and FACTBUS_EMBEDDER_URL, or set the first to none"
        ) from None
    finally:
        await opened.close()
    return f"{opened.name}, {vectors.shape[1]} dimensions"
