"""The `factbus` command."""

import argparse
import os
import sys

from cli.commands import admin, demo, importing, mcp, processes, talk, tokens, tools
from factbus import __version__
from factbus.errors import FactbusError

MODULES = (processes, demo, tokens, talk, tools, mcp, importing, admin)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="factbus", description="Shared memory for AI agents. Start with `factbus demo` or `factbus up`."
    )
    parser.add_argument("--version", action="version", version=f"factbus {__version__}")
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
