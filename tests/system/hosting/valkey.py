"""Prints the path of conda-forge's Valkey, which is fetched once into the user's cache."""

import shutil
import subprocess
import sys
from pathlib import Path

import cli.local
from cli.local.binaries import cache

if __name__ == "__main__":
    prefix = cache() / "valkey"
    if not (prefix / "complete").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        fetch = Path(cli.local.__file__).with_name("fetch.py")
        subprocess.run([sys.executable, "-P", fetch, prefix, "valkey-server"], check=True, stdout=sys.stderr)
        (prefix / "complete").touch()
    print(prefix / "bin/valkey-server")
