"""Backup, restore and upgrade, with the manual's own commands."""

import shutil
import subprocess

import httpx
import pytest

from cli.local.servers import Postgres, Redis
from factbus import Place
from tests.stack import FACTBUS, Stack, eventually, heard, new_database, restore_snapshot, take_snapshot
from tests.system.hosting.manual import ROOT, follow

ADA = Place("slack", "ada")


@pytest.fixture(scope="module")
def old_postgres(tmp_path_factory, postgres_15):
    with Postgres(tmp_path_factory.mktemp("old") / "postgres", postgres_15) as server:
        yield server


@pytest.fixture(scope="module")
def new_postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("new") / "postgres") as server:
        yield server


@pytest.fixture
def streams(request, tmp_path, redis_7):
    with Redis(tmp_path / "redis", None if getattr(request, "param", "") == "newest" else redis_7) as server:
        yield server


@pytest.fixture
def stack(request, streams, tmp_path):
    postgres = request.getfixturevalue(getattr(request, "param", "new_postgres"))
    with Stack(new_database(postgres.url), streams.url, tmp_path, FACTBUS_EMBEDDER="none") as stack:
        stack.redis.config_set("repl-diskless-sync-delay", 0)  # or each backup would wait for five seconds
        yield stack
        assert "level=error" not in stack.log_text()


def stop(stack):
    for process in stack.processes:
        process.terminate()
    for process in stack.processes:
        process.wait(30)


def back_up(stack):
    follow("Backup", stack.logs, DATABASE_URL=stack.database_url, ADMIN_REDIS_URL=stack.redis_url)


def restore_postgres(stack, postgres):
    stack.database_url = stack.env["DATABASE_URL"] = new_database(postgres.url)
    follow("Postgres from a dump", stack.logs, DATABASE_URL=stack.database_url)


def settled(space, receipt):
    eventually(lambda: space.client.receipt(receipt.id).status == "stored")


@pytest.mark.parametrize("streams", ["oldest", "newest"], indirect=True)
def test_a_backup_brings_back_facts_history_tokens_and_unsettled_messages(
    stack, space, streams, new_postgres
):
    _, workers = stack.start("serve", "all")
    for color in ("blue", "green"):
        space.say(f"Favorite color is {color}", ADA)
    [color] = space.client.facts(ADA).facts
    stack.stop(workers)
    waiting = space.client.say("I live in Oslo", ADA)
    back_up(stack)
    stop(stack)

    streams.stop()
    shutil.rmtree(streams.folder / "appendonlydir")
    follow("Redis", stack.logs, REDIS_DIR=streams.folder)
    streams.start()
    restore_postgres(stack, new_postgres)
    stack.start("serve", "all")
    settled(space, waiting)
    assert "Oslo" in space.client.context("Where do I live?", ADA).text
    assert space.client.recall(color.category, color.key, ADA) == color
    assert [fact.value for fact in space.client.history(color.category, color.key, ADA)] == ["green", "blue"]


def dump(stack, postgres):
    """Returns what restores it."""
    back_up(stack)
    return lambda: restore_postgres(stack, postgres)


def snapshot(stack, postgres):
    """The same, with a copy of the data folder."""
    take_snapshot(postgres, stack.logs / "snapshot")
    eventually(lambda: httpx.get(f"{stack.url}/readyz").is_success)
    return lambda: restore_snapshot(postgres, stack.logs / "snapshot")


@pytest.mark.parametrize("take", [dump, snapshot])
def test_after_postgres_goes_back_in_time_every_subscriber_reloads_and_goes_on(
    stack, space, new_postgres, take
):
    if take is dump:
        del stack.env["FACTBUS_EMBEDDER"]  # the index must catch up too, and once shows it
    stack.start("serve", "all")
    space.say("I live in Oslo", ADA)
    restore = take(stack, new_postgres)
    connected = space.client.subscribe(ADA)
    space.say("I live in Lima", ADA)
    seen = connected.next(timeout=30).seq
    stop(stack)

    restore()
    stack.start("serve", "all")
    assert connected.next(timeout=30).kind == "reload"
    assert ("Oslo" in space.texts(ADA), "Lima" in space.texts(ADA)) == (True, False)
    for taste in ("tea", "jazz"):
        space.client.remember("ada", "taste", taste, ADA)
    assert [update.fact.value for update in heard(space, connected)] == ["tea", "jazz"]
    # This one was away until there had been more changes than the restore undid.
    assert space.client.subscribe(ADA, after=seen).next(timeout=30).kind == "reload"
    eventually(lambda: not any(stage.lag for stage in space.client.status().stages))
    eventually(lambda: "jazz" in repr(stack.redis.xrange("factbus:facts")))


@pytest.mark.parametrize("stack", ["old_postgres"], indirect=True)
def test_moving_to_a_newer_postgres_keeps_everything(stack, space, new_postgres):
    stack.start("serve", "all")
    space.say("I live in Oslo", ADA)
    space.client.remember("Größe", "Schuh", 42, ADA)
    before, major = space.client.facts(ADA).facts, "SELECT current_setting('server_version_num')::int / 10000"
    assert stack.sql(major) == [(15,)]
    stop(stack)

    back_up(stack)
    restore_postgres(stack, new_postgres)
    stack.start("serve", "all")
    assert stack.sql(major) == [(18,)]
    assert space.client.facts(ADA).facts == before
    assert space.client.remember("GRÖSSE", "schuh", 43, ADA).fact.version == 2


def test_an_upgrade_loses_no_message_and_no_update_and_cannot_be_run_backwards(stack, space, tmp_path):
    _, workers = stack.start("serve", "all")
    updates = space.client.subscribe(ADA)
    stack.stop(workers)
    waiting = space.client.say("I live in Oslo", ADA)
    stop(stack)

    # The next release is this one with one more migration.
    older, release = dict(stack.env), tmp_path / "release"
    shutil.copytree(ROOT / "migrations", release / "migrations")
    (release / "migrations/9999_next.sql").write_text("ALTER TABLE factbus.spaces ADD COLUMN note text")
    stack.env["PYTHONPATH"] = str(release)
    applied = follow("Upgrade", tmp_path, DATABASE_URL=stack.database_url, PYTHONPATH=release)
    assert applied == "applied 9999_next.sql\n"
    stack.start("serve", "all")
    settled(space, waiting)
    assert ["Oslo" in update.fact.text for update in heard(space, updates)] == [True]

    refused = subprocess.run(
        [FACTBUS, "worker", "resolve"], env=older, capture_output=True, text=True, timeout=60
    )
    assert (refused.returncode, "newer Factbus" in refused.stderr) == (1, True)
