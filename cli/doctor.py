"""`factbus doctor`."""

import argparse
import asyncio

from cli.common import Commands, command, show, with_json
from cli.settings import read_settings


def register(commands: Commands) -> None:
    with_json(command(commands, "doctor", doctor))


def doctor(arguments: argparse.Namespace) -> int:
    """try Postgres, Redis, the workers, the model and the embedder, and say how to fix each"""
    from cli.checks import run_checks

    checks = asyncio.run(run_checks(read_settings()))
    lines = (f"{'ok  ' if check.ok else 'FAIL'}  {check.name:9} {check.detail}" for check in checks)
    show(arguments, {"checks": checks}, "\n".join(lines))
    return not all(check.ok for check in checks)
