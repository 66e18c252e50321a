"""python -m benchmarks.quality DATA_FOLDER..."""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path

from benchmarks.quality.diaries import changes, diaries, padded_diaries, technical
from benchmarks.quality.filtering import msc, nps_chat, sgd, xdailydialog
from benchmarks.quality.retirement import retirement
from benchmarks.quality.retrieval import locomo, longmemeval, prefeval
from benchmarks.quality.run import Absent, Run
from cli.local.throwaway import throwaway
from factbus import Client
from factbus.errors import FactbusError

MEASURES = {
    measure.__name__: measure
    for measure in (
        diaries,
        padded_diaries,
        changes,
        retirement,
        technical,
        locomo,
        longmemeval,
        prefeval,
        nps_chat,
        sgd,
        msc,
        xdailydialog,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality",
        description="Score Factbus on public data: on FACTBUS_URL if it is set, else on a throwaway server.",
    )
    parser.add_argument(
        "folders",
        nargs="+",
        type=Path,
        help="laid out as docs/quality.md says; the first to have a file counts",
    )
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES, help="the data sets to run")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    try:
        with ExitStack() as stack:
            run = Run(stack.enter_context(_client(stack)), arguments.folders)
            for name in arguments.only:
                try:
                    MEASURES[name](run)
                except Absent as file:
                    print(f"Skipped: {file} is absent")
    except FactbusError as error:
        parser.exit(1, f"{error}\n")


def _client(stack: ExitStack) -> Client:
    if os.environ.get("FACTBUS_URL"):
        return Client()
    print(f"Extractor: {os.environ.get('FACTBUS_MODEL') or 'built-in'}", flush=True)
    local = stack.enter_context(throwaway())
    return Client(local.url, local.token)


if __name__ == "__main__":
    main()
