"""The `factbus` command."""

import argparse
import os
import sys

from cli import admin, demo, doctor, importing, mcp, processes, talk, telegram, tokens, tools
from factbus.errors import FactbusError

MODULES = (processes, demo, tokens, talk, tools, mcp, importing, telegram, admin, doctor)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="factbus", description="Shared memory for AI agents. Start with `factbus demo` or `factbus up`."
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for module in MODULES:
        module.register(commands)
    arguments = parser.parse_args(sys.argv[1:] or ["--help"])
    try:
        return int(arguments.run(arguments) or 0)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it again on exit
        return 141
    except (FactbusError, OSError) as error:
        print(f"factbus: {error}", file=sys.stderr)
        return 1
