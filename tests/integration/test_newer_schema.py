"""A running process meets a schema that a newer Factbus has migrated."""

import asyncio
from types import SimpleNamespace

import pytest

import migrations
from bus import keys
from factbus import Place, Unavailable
from storage.database import Database
from storage.migrate import migrate
from storage.schema import NewerSchema
from tests.stack import eventually

NEWER = "9999_newer.sql"
CAUSE = f"migrated by a newer Factbus ({NEWER})"
ANN = Place("slack", "ann")


def test_it_stops_writing_says_why_and_leaves_its_work_to_the_next_process(new_stack):
    stack = new_stack()
    _, _, resolver, jobs = stack.start("serve", "extract", "resolve", "jobs")
    space = stack.space()
    space.client.remember("staging", "state", "frozen", ttl=3600)
    receipt = space.client.say("I live in Oslo", ANN)  # it waits, since no filter runs yet

    stack.sql("INSERT INTO factbus.migrations VALUES (%s)", NEWER)
    stack.sql("UPDATE factbus.facts SET expires_at = now()")  # work for the jobs worker
    written = "SELECT seq, (SELECT count(*) FROM factbus.messages) FROM factbus.spaces WHERE name = %s"
    before = stack.sql(written, space.name)
    stack.start("filter")
    eventually(lambda: CAUSE in resolver.log.read_text() and CAUSE in jobs.log.read_text())

    ready = space.http.get("/readyz")
    assert (ready.status_code, CAUSE in ready.text) == (503, True)
    assert space.http.get("/healthz").status_code == 200
    impatient = space.connect(space.admin_token, patience=0)
    with pytest.raises(Unavailable, match="newer Factbus"):
        impatient.say("I live in Lima", ANN)
    with pytest.raises(Unavailable, match="newer Factbus"):
        impatient.remember("staging", "state", "open")
    assert [stack.stop(resolver), stack.stop(jobs)] == [0, 0]
    assert stack.sql(written, space.name) == before
    assert [stack.redis.xlen(stream) for stream in (keys.CLAIMS, keys.COMMANDS, keys.DEAD)] == [1, 0, 0]

    # There is no newer Factbus to start, so the schema goes back instead.
    stack.sql("DELETE FROM factbus.migrations WHERE name = %s", NEWER)
    stack.start("resolve")
    eventually(lambda: space.client.receipt(receipt.id).status == "stored")
    assert "Oslo" in space.texts(ANN)
    assert space.http.get("/readyz").status_code == 200


async def test_a_migration_waits_for_a_write_and_the_write_behind_it_is_refused(new_stack, monkeypatch):
    stack = new_stack()
    name = stack.space().name
    newer = SimpleNamespace(NAMES=[*migrations.NAMES, NEWER], read=lambda _: "SELECT 1")
    monkeypatch.setattr("storage.migrate.migrations", newer)

    async def blocked(count):
        query = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )
        await asyncio.to_thread(eventually, lambda: len(stack.sql(query)) == count)

    async def write():
        async with database.write(name):
            pass

    async with Database(stack.database_url) as database:
        await asyncio.gather(write(), write())  # as in a running process, the statement is prepared
        async with database.write(name):
            migrating = asyncio.create_task(asyncio.to_thread(migrate, stack.database_url))
            await blocked(1)
            late = asyncio.create_task(write())
            await blocked(2)
        assert await migrating == [NEWER]
        with pytest.raises(NewerSchema):
            await late
