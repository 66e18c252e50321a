"""A script: install conda-forge packages into a folder. Takes the folder, then the packages."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler


async def fetch(prefix: Path, packages: list[str]) -> None:
    downloads = prefix / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1]), sys.argv[2:]))
    # Rattler's native threads must not race the interpreter's teardown.
    os._exit(0)
