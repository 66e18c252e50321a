"""A current `factbus up`, and beside it the client, docs and examples of the released commit."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cli.local.binaries import binaries
from factbus import Client
from tests.stack import FACTBUS, clean_env, eventually

RELEASED = "a2bd2a3"
ROOT = Path(__file__).parents[3]
UV = Path(shutil.which(os.environ.get("UV", "uv")) or ROOT / ".tools/bin/uv").absolute()


class User:
    """Someone who has upgraded the server, and still has the old docs and programs in `folder`."""

    def __init__(self, folder, home):
        self.folder = folder
        self.local = json.loads((home / "local.json").read_text())
        self.python = folder / "env/bin/python"
        path = os.pathsep.join([str(Path(FACTBUS).parent), str(binaries()), *os.get_exec_path()])
        self.env = clean_env(FACTBUS_HOME=home, PATH=path)
        self.env.pop("PYTHONPATH", None)  # it could put the current client first

    def program(self, page, words):
        """The page's one code block with these words, as written but for the gateway's port."""
        blocks = (self.folder / page).read_text().split("```")[1::2]
        [block] = [block.partition("\n")[2] for block in blocks if words in block]
        return block.replace("http://127.0.0.1:8700", self.local["url"])

    def start(self, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes)

    def run(self, *command, input=""):
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, input=input, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run_shell(self, program):
        return self.run("bash", "-e", "-c", program)

    def run_python(self, program):
        return self.run(self.python, "-c", program)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The released files, with the client installed alone in `env`."""
    folder = tmp_path_factory.mktemp("released")
    archive = ["git", "archive", RELEASED, "README.md", "client", "docs", "examples"]
    subprocess.run(["tar", "-x"], input=subprocess.check_output(archive, cwd=ROOT), cwd=folder, check=True)
    subprocess.run([UV, "venv", "--python", sys.executable, "env"], cwd=folder, check=True)
    subprocess.run([UV, "pip", "install", "--python", "env", "./client"], cwd=folder, check=True)
    (folder / ".venv").symlink_to(sys.prefix)  # the README activates the server's environment
    return folder


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """Of a real `up`, since the old programs find the server through its files."""
    home = tmp_path_factory.mktemp("home")
    with subprocess.Popen([FACTBUS, "up", "--port", "0"], env=clean_env(FACTBUS_HOME=home)) as up:
        try:
            eventually(lambda: (home / "local.json").exists() or up.poll() is not None, 300)
            yield home
        finally:
            up.terminate()


@pytest.fixture
def user(released, home):
    user = User(released, home)
    # The pages use the same people and facts, so one's leftovers could answer for another.
    with Client(user.local["url"], user.local["token"]) as client:
        client.erase(space="default")
    return user
