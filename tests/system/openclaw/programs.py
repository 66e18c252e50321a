"""Node and OpenClaw, fetched once into the user's cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import cli.local
from cli.local.binaries import cache

OPENCLAW_VERSION = "2026.9.6"
PLUGIN = Path(__file__).parents[3] / "openclaw"


def any_node():
    """The plugin alone needs no more than Node 20."""
    if node := shutil.which("node"):
        version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
        if version and int(version.removeprefix("v").partition(".")[0]) >= 20:
            return node
    return node_24() / "node"


def node_24():
    """The folder that holds `node` and `npm`."""
    fetch = Path(cli.local.__file__).with_name("fetch.py")
    prefix = cache() / "node-24"
    return _once(prefix, [sys.executable, "-P", fetch, prefix, "nodejs >=24.16,<25"]) / "bin"


def path_with_node():
    return f"{node_24()}{os.pathsep}{os.environ['PATH']}"


def openclaw():
    prefix = cache() / f"openclaw-{OPENCLAW_VERSION}"
    install = ["npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"]
    _once(prefix, [*install, f"openclaw@{OPENCLAW_VERSION}"], env=os.environ | {"PATH": path_with_node()})
    return prefix / "node_modules/.bin/openclaw"


def _once(prefix, command, **options):
    if not (prefix / "complete").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        prefix.mkdir(parents=True)
        subprocess.run(command, check=True, **options)
        (prefix / "complete").touch()
    return prefix
