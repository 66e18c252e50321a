"""The commands of the operations page, so that the tests run what its readers will."""

import os
import re
import subprocess
from pathlib import Path

from cli.local.binaries import binaries
from tests.stack import FACTBUS, clean_env

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/operations.md").read_text()


def commands(heading):
    """The first shell block under that heading."""
    section = re.split(r"^#+ ", PAGE.split(f"# {heading}\n")[1], flags=re.MULTILINE)[0]
    return section.split("```sh\n")[1].partition("```")[0]


def path():
    """Factbus, then the clients of the newest Postgres and Redis."""
    return os.pathsep.join([str(Path(FACTBUS).parent), str(binaries()), os.defpath])


def follow(heading, folder, **env):
    command = ["/bin/sh", "-e", "-c", commands(heading)]
    done = subprocess.run(
        command, cwd=folder, env=clean_env(PATH=path(), **env), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
