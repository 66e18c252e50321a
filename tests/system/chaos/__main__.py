import argparse
import shutil
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

import uvloop
from msgspec.structs import replace

from tests.system.chaos.run import FULL, SHORT, run


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.system.chaos", description="The seeded fault run.")
    parser.add_argument("--seed", type=int, default=1, help="fixes the load and the order of the faults")
    parser.add_argument("--short", action="store_true", help="the form that `make test` runs")
    parser.add_argument("--messages", type=int, help=f"default {FULL.messages}")
    parser.add_argument("--writes", type=int, help=f"default {FULL.writes}")
    arguments = parser.parse_args()
    sizes = {name: size for name in ("messages", "writes") if (size := getattr(arguments, name))}
    plan = replace(SHORT if arguments.short else FULL, **sizes)

    folder = Path(tempfile.mkdtemp(prefix="factbus-chaos-"))
    print(f"seed {arguments.seed}; logs and data are in {folder}, and stay there if the run fails")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it ends what it started
    report = uvloop.run(run(plan, arguments.seed, folder, partial(print, flush=True)))
    print(f"{report.struck.total()} faults")
    print(*(f"{name}: {figure}" for name, figure in report.figures.items()), sep="\n")
    print("\n".join(f"PROBLEM {problem}" for problem in report.problems) or "every check passed")
    if report.problems:
        sys.exit(1)
    shutil.rmtree(folder)


main()
