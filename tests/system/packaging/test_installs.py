"""What users install: built from HEAD, resolved afresh, and run far from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import httpx
import pytest

from cli.local.child import Child
from tests.stack import clean_env, eventually

ROOT = Path(__file__).parents[3]
GIT_URL = f"git+{ROOT.as_uri()}"
UV = Path(shutil.which(os.environ.get("UV", "uv")) or ROOT / ".tools/bin/uv").absolute()

PROGRAM = """
import storage
import workers
from factbus import Client, Fact, Place

with Client() as client:
    place = Place("slack", "ada")
    client.say("I live in Oslo", place, wait=True)
    facts: list[Fact] = client.facts(place).facts
    print(storage.OWNER, workers.OWNER, facts[0].value)
"""

pytestmark = pytest.mark.timeout(600)


def run(*command, cwd, check=True, **env):
    env = {
        name: value for name, value in clean_env(**env).items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")
    }
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout


def install(folder, requirement):
    """Gives the `bin` of a new environment."""
    run(UV, "venv", "--python", sys.executable, "env", cwd=folder)
    run(UV, "pip", "install", "--python", "env", requirement, cwd=folder)
    return folder / "env/bin"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    run("git", "clone", "--quiet", ROOT, ".", cwd=folder)
    run(UV, "build", "--python", sys.executable, cwd=folder)  # the sdist, and the wheel from that
    return folder


@pytest.fixture(scope="module")
def server(clone, tmp_path_factory):
    [wheel] = clone.glob("dist/*.whl")
    return install(tmp_path_factory.mktemp("wheel"), wheel)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return install(tmp_path_factory.mktemp("client"), f"{GIT_URL}#subdirectory=client")


@pytest.fixture
def project(tmp_path):
    """A user's project, whose modules have the same names as the server's."""
    for name in ("storage", "workers", "cli"):
        (tmp_path / f"{name}.py").write_text('OWNER = "theirs"\n')
    (tmp_path / "program.py").write_text(PROGRAM)
    return tmp_path


def test_the_sdist_and_the_wheel_hold_every_file_of_every_package_and_no_tests(clone):
    [sdist], [wheel] = clone.glob("dist/*.tar.gz"), clone.glob("dist/*.whl")
    with tarfile.open(sdist) as tar, zipfile.ZipFile(wheel) as archive:
        in_sdist, in_wheel = {name.partition("/")[2] for name in tar.getnames()}, set(archive.namelist())
    tracked = run("git", "ls-files", cwd=clone).splitlines()
    packages = {name.partition("/")[0] for name in tracked if name.partition("/")[2] == "__init__.py"}
    shipped = {name for name in tracked if name.partition("/")[0] in packages - {"tests", "benchmarks"}}
    assert {
        "migrations/0001_initial.sql",
        "gateway/console/static/index.html",
        "language/noise/words.toml",
    } <= shipped
    assert (shipped | {"Procfile", "LICENSE"}) - in_sdist == set()
    assert (shipped | {"cli/Procfile", "factbus/py.typed"}) - in_wheel == set()
    assert [name for name in in_sdist | in_wheel if name.startswith(("tests/", "benchmarks/"))] == []


def test_the_wheel_runs_the_demo_from_a_project_with_modules_of_the_same_names(server, project):
    assert "All of it happened" in run(server / "factbus", "demo", cwd=project)


def test_a_git_url_installs_and_runs_the_demo(tmp_path):
    assert "All of it happened" in run(install(tmp_path, GIT_URL) / "factbus", "demo", cwd=tmp_path)


def test_the_client_installs_alone(client, tmp_path):
    script = """
import importlib.metadata, json
ours = importlib.metadata.distribution("factbus")
print(json.dumps([ours.requires, [str(file) for file in ours.files]]))
"""
    requires, files = json.loads(run(client / "python", "-c", script, cwd=tmp_path))
    assert [requirement.partition(">")[0] for requirement in requires] == ["aiohttp", "msgspec"]
    assert {file.partition("/")[0] for file in files if ".dist-info/" not in file} == {"factbus"}
    assert any(file.endswith("/LICENSE") for file in files)
    modules = [f"factbus.{Path(file).stem}" for file in files if file.endswith(".py")]
    run(client / "python", "-c", f"import {', '.join(modules)}", cwd=tmp_path)


def test_the_clients_types_are_checked_on_the_users_side(client, project):
    (project / "wrong.py").write_text("from factbus import Client\n\nClient().recall('category', 42)\n")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", client / "python"]
    found = run(*mypy, "program.py", "wrong.py", cwd=project, check=False)
    [error] = [line for line in found.splitlines() if ": error:" in line]
    assert error.startswith("wrong.py:3:"), found
    assert error.endswith("[arg-type]")


def test_the_client_and_the_command_work_inside_the_users_project(server, client, project):
    home = {"FACTBUS_HOME": project / "home"}
    command, env = [server / "factbus", "up", "--port", "0"], clean_env(**home, FACTBUS_EMBEDDER="none")
    up = Child(command, project / "up.pid", cwd=project, env=env)
    try:
        eventually(lambda: (project / "home/local.json").exists() or not up.running, 300)
        assert run(client / "python", "program.py", cwd=project, **home) == "theirs theirs Oslo\n"
        place = "--channel", "slack", "--sender", "ada"
        assert "Oslo" in run(server / "factbus", "context", "Where do I live?", *place, cwd=project, **home)
        url = json.loads((project / "home/local.json").read_text())["url"]
        assert "<html" in httpx.get(url).text
    finally:
        up.stop()
