"""The commands that run Factbus: up, migrate, serve, worker and doctor."""

import argparse
import asyncio
import gc
import os
import signal
import time

from cli.common import Commands, command, show, with_json
from factbus._backoff import Backoff
from factbus.errors import Unavailable
from runtime.settings import Settings, database_url, read_options, read_settings

WORKERS = ("filter", "extract", "resolve", "tiers", "index", "jobs")


def register(commands: Commands) -> None:
    command(commands, "up", up).add_argument("--port", type=int, help="default 8700; 0 picks a free one")
    command(commands, "migrate", migrate)
    command(commands, "serve", serve)
    command(commands, "worker", worker).add_argument("name", choices=[*WORKERS, "all"])
    with_json(command(commands, "doctor", doctor))


def up(arguments: argparse.Namespace) -> int:
    """run Factbus on this machine, with its own Postgres and Redis"""
    from cli.local.up import up

    settings = read_options()
    return up(settings.port if arguments.port is None else arguments.port)


def migrate(_: argparse.Namespace) -> None:
    """bring the schema at DATABASE_URL up to date"""
    from workers.upgrade import upgrade

    print("\n".join(f"applied {name}" for name in upgrade(database_url())) or "the schema is up to date")


def serve(_: argparse.Namespace) -> None:
    """run the gateway on FACTBUS_HOST and PORT"""
    settings = _start(needs_postgres=True)
    import uvloop

    from gateway.app import serve

    _tune_collector()
    uvloop.run(serve(settings))


def worker(arguments: argparse.Namespace) -> None:
    """run one worker, or all of them in one process"""
    # Until `run` takes the signals over, there is no work to finish.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))
    settings = _start(needs_postgres=arguments.name != "filter")
    from workers.run import run

    _tune_collector()
    run(WORKERS if arguments.name == "all" else [arguments.name], settings)


def _start(*, needs_postgres: bool) -> Settings:
    from runtime import logs

    # Processes are the unit of scaling, and idle maths threads cost memory and time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logs.configure()
    settings, backoff = read_settings(), Backoff(0.25, 2)
    while needs_postgres:
        from workers.upgrade import upgrade

        try:
            upgrade(settings.database_url)
            break
        except Unavailable as error:
            logs.log.warning("waiting", reason=str(error))
            time.sleep(backoff.next())
    return settings


def _tune_collector() -> None:
    # Batches make many short-lived objects with no cycles, which the default would scan again and again.
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)


def doctor(arguments: argparse.Namespace) -> int:
    """try Postgres, Redis, the workers, the model and the embedder, and say how to fix each"""
    from cli.checks import full_disk, run_checks

    try:
        settings = read_settings()
    except Unavailable as error:  # `up` is not running, and a full disk may be why
        raise Unavailable(full_disk() or str(error)) from None
    checks = asyncio.run(run_checks(settings))
    lines = (f"{'ok  ' if check.ok else 'FAIL'}  {check.name:9} {check.detail}" for check in checks)
    show(arguments, {"checks": checks}, "\n".join(lines))
    return not all(check.ok for check in checks)
