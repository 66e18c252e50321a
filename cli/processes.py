"""The commands that run Factbus: up, migrate, serve and worker."""

import argparse
import os
import time
from collections.abc import Coroutine

from cli.common import Commands, command
from cli.settings import database_url, read_options, read_settings
from factbus.errors import Unavailable
from memory.settings import Settings

WORKERS = ("filter", "extract", "resolve", "tiers", "index", "jobs")


def register(commands: Commands) -> None:
    command(commands, "up", up).add_argument("--port", type=int, help="default 8700; 0 picks a free one")
    command(commands, "migrate", migrate)
    command(commands, "serve", serve)
    command(commands, "worker", worker).add_argument("name", choices=[*WORKERS, "all"])


def up(arguments: argparse.Namespace) -> int:
    """run Factbus on this machine, with its own Postgres and Redis"""
    from cli.local.up import up

    settings = Settings(database_url="", redis_url="", **read_options())
    return up(settings.port if arguments.port is None else arguments.port)


def migrate(_: argparse.Namespace) -> None:
    """bring the schema at DATABASE_URL up to date"""
    from storage.migrate import migrate

    print("\n".join(f"applied {name}" for name in migrate(database_url())) or "the schema is up to date")


def serve(_: argparse.Namespace) -> None:
    """run the gateway on FACTBUS_HOST and PORT"""
    settings = _start(needs_postgres=True)
    from gateway.app import serve

    _run(serve(settings))


def worker(arguments: argparse.Namespace) -> None:
    """run one worker, or all of them in one process"""
    settings = _start(needs_postgres=arguments.name not in ("filter", "extract"))
    from workers.run import run

    _run(run(WORKERS if arguments.name == "all" else [arguments.name], settings))


def _start(*, needs_postgres: bool) -> Settings:
    import structlog

    # Processes are the unit of scaling, and idle maths threads cost memory and time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    structlog.configure(
        processors=[
            structlog.processors.TimeStamper(fmt="iso", key="at"),
            structlog.processors.add_log_level,
            structlog.processors.LogfmtRenderer(key_order=["at", "level", "event"]),
        ],
        logger_factory=structlog.WriteLoggerFactory(),
        cache_logger_on_first_use=True,
    )
    settings = read_settings()
    while needs_postgres:
        from storage.migrate import migrate

        try:
            migrate(settings.database_url)
            break
        except Unavailable as error:
            structlog.get_logger().warning("waiting", reason=str(error))
            time.sleep(1)
    return settings


def _run(process: Coroutine[None, None, None]) -> None:
    import gc

    import uvloop

    # Batches make many short-lived objects with no cycles, which the default would scan again and again.
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)
    uvloop.run(process)
