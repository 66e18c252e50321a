"""The Procfile under honcho, on servers set up as a provider's are."""

import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import psutil
import pytest
import redis

from cli.local.child import Child
from cli.local.servers import Postgres
from factbus import Place
from tests.stack import Stack, eventually
from tests.system.hosting import manual
from tests.system.hosting.managed import PASSWORD, Authority, PgBouncer, TlsRedis, require_tls

ADA, BOB = Place("slack", "ada"), Place("whatsapp", "1555")
COPIES = {"web": 1, "filter": 1, "extract": 4, "resolve": 2, "tiers": 1, "index": 1, "jobs": 1}


@contextmanager
def honcho(stack, command, processes, **env):
    """In a folder with only the Procfile, since honcho would read the developer's `.env`."""
    shutil.copy(manual.ROOT / "Procfile", stack.logs)
    log = stack.logs / "honcho.log"
    with log.open("wb") as output:
        child = Child(
            ["/bin/sh", "-c", f"exec {command}"],
            stack.logs / "honcho.pid",
            cwd=stack.logs,
            env=stack.env | {"PATH": manual.path(), **env},
            stdout=output,
            stderr=output,
        )

    def started():
        assert child.running, log.read_text()
        return len(re.findall(r"event=(started|serving)", log.read_text())) == processes

    try:
        eventually(started, 100)
        yield SimpleNamespace(pid=child.pid, log=log)
    finally:
        child.stop()


def children(run):
    """Each Factbus process under honcho, with its name in the Procfile."""
    for process in psutil.Process(run.pid).children(recursive=True):
        if process.name() == "factbus":
            yield process.environ()["HONCHO_PROCESS_NAME"].partition(".")[0], process


def listeners(run):
    sockets = [socket for _, process in children(run) for socket in process.net_connections()]
    return sorted(tuple(socket.laddr) for socket in sockets if socket.status == psutil.CONN_LISTEN)


@pytest.fixture(scope="module")
def servers(tmp_path_factory, postgres_15, redis_7):
    folder = tmp_path_factory.mktemp("managed")
    authority = Authority(folder)
    with ExitStack() as exits:
        postgres = exits.enter_context(Postgres(folder / "postgres", postgres_15))
        require_tls(postgres, authority)
        streams = exits.enter_context(TlsRedis(folder / "redis", redis_7, authority))
        admins = {"ADMIN_DATABASE_URL": postgres.url, "ADMIN_REDIS_URL": streams.url}
        manual.follow(
            "Managed servers", folder, **admins, POSTGRES_PASSWORD=PASSWORD, REDIS_PASSWORD=PASSWORD
        )
        pooler = exits.enter_context(PgBouncer(folder / "pgbouncer", postgres, authority))
        yield SimpleNamespace(authority=authority, postgres=postgres, redis=streams, pooler=pooler)


@pytest.fixture(scope="module")
def stack(servers, tmp_path_factory):
    urls = servers.pooler.url, servers.authority.redis_url(servers.redis.tls_port)
    with Stack(*urls, tmp_path_factory.mktemp("logs"), FACTBUS_HOST="127.0.0.1") as stack:
        stack.sql("DROP SCHEMA factbus CASCADE")  # the processes race to migrate, as on a first deploy
        with honcho(stack, manual.commands("Processes"), sum(COPIES.values())) as stack.run:
            eventually(lambda: listeners(stack.run))
            yield stack
            assert not re.search(r"level=(error|warning)|Traceback", stack.run.log.read_text())
            with redis.Redis.from_url(servers.redis.url) as admin:
                assert {entry["object"] for entry in admin.acl_log()} <= {"config|get"}


def test_the_accounts_are_as_weak_as_the_manual_says(stack):
    assert stack.sql("SELECT rolsuper OR rolcreatedb FROM pg_roles WHERE rolname = user") == [(False,)]
    assert stack.sql("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()") == [(True,)]
    with pytest.raises(redis.exceptions.NoPermissionError):
        stack.redis.config_get("appendfsync")


def test_honcho_runs_the_copies_asked_for_and_the_doctor_sees_them(stack, space):
    assert Counter(name for name, _ in children(stack.run)) == COPIES
    assert listeners(stack.run) == [("127.0.0.1", stack.port)]
    eventually(lambda: all(stage.consumers for stage in space.client.status().stages))
    doctor = space.run("doctor")
    assert doctor.returncode == 0, doctor.stdout + doctor.stderr
    assert "4 extract, 2 resolve" in doctor.stdout
    assert 'factbus_stage_consumers{stage="extract"} 4.0' in space.http.get("/metrics").text


def test_a_server_whose_certificate_is_from_another_authority_is_refused(
    stack, servers, space, tmp_path, monkeypatch
):
    other = Authority(tmp_path)
    monkeypatch.setitem(stack.env, "DATABASE_URL", other.database_url(servers.pooler.port))
    monkeypatch.setitem(stack.env, "REDIS_URL", other.redis_url(servers.redis.tls_port))
    monkeypatch.setitem(stack.env, "FACTBUS_EMBEDDER", "none")
    doctor = space.run("doctor")
    refused = {
        re.search("postgres|redis|workers", line)[0]
        for line in doctor.stdout.splitlines()
        if "verify failed" in line
    }
    assert (doctor.returncode, refused) == (1, {"postgres", "redis", "workers"})


def test_a_message_is_pushed_and_found_on_another_channel(space):
    space.client.link(ADA.handle, BOB.handle)
    with space.client.subscribe(ADA) as updates:
        space.say("My meeting with Acme was moved to Thursday", BOB)
        assert "Thursday" in updates.next(timeout=30).fact.text
    assert "Thursday" in space.client.context("When is my Acme meeting?", ADA).text
    assert space.stack.sql("SELECT count(*) FROM factbus.vectors WHERE space = %s", space.name) == [(1,)]


def test_the_tools_work(space):
    client, pepper = space.client, space.agent("pepper")
    for region in ("east", "west"):
        client.remember("deploy", "region", region)
    assert pepper.recall("deploy", "region").value == "west"
    assert [fact.value for fact in pepper.history("deploy", "region")] == ["west", "east"]
    assert [fact.value for fact in pepper.search("deploy region")] == ["west"]
    assert pepper.forget("deploy", "region")
    client.know("Ada", "works at", "Acme")
    assert [triple.object for triple in pepper.ask("Ada").triples] == ["Acme"]
    client.send("pepper", "hello")
    assert [letter.message for letter in pepper.inbox()] == ["hello"]


def test_the_expiry_sweep_runs(space):
    with space.client.subscribe() as updates:
        space.client.remember("lock", "holder", "ada", ttl=2)
        while (update := updates.next(timeout=30)).kind == "fact":
            pass
    assert (update.kind, update.fact.key) == ("expired", "holder")


def test_a_person_can_be_exported_and_erased(stack, space, tmp_path):
    space.say("My dentist is called Zebulon", ADA)
    space.client.export(tmp_path / "ada.jsonl", ADA.handle)
    assert "Zebulon" in (tmp_path / "ada.jsonl").read_text()
    assert "Zebulon" in stack.everything_stored()
    space.client.erase(ADA.handle)
    assert "Zebulon" not in stack.everything_stored()


def test_under_load_no_process_holds_more_connections_than_the_manual_says(stack, servers):
    spaces = [stack.space() for _ in range(6)]

    def talk(number):
        client, place = spaces[number % 6].client, Place("slack", f"u{number}")
        said = [
            {"channel": "slack", "sender": place.sender, "text": f"I live in {city}"}
            for city in ("Oslo", "Lima")
        ]
        for receipt in client.publish(said, wait=True):
            eventually(lambda receipt=receipt: client.receipt(receipt.id).status == "stored")
        client.remember("load", "number", number, place)
        return client.recall("load", "number", place).value, bool(client.search("live", place))

    most, processes = Counter(), list(children(stack.run))
    with ThreadPoolExecutor(48) as threads:
        talks = [threads.submit(talk, number) for number in range(144)]
        while True:
            for name, process in processes:
                ports = Counter(socket.raddr.port for socket in process.net_connections() if socket.raddr)
                most |= {
                    (name, "postgres"): ports[servers.pooler.port],
                    (name, "redis"): ports[servers.redis.tls_port],
                }
            if not wait(talks, timeout=0.2).not_done:
                break
    assert [done.result() for done in talks] == [(number, True) for number in range(144)]
    redis_limit = int(re.search(r"at most (\d+) Redis connections", manual.PAGE)[1])
    for name in COPIES:
        limit = int(re.search(rf"^\| `{name}` \|.*\| (\d+)[^|]*\|$", manual.PAGE, re.MULTILINE)[1])
        assert min(1, limit) <= most[name, "postgres"] <= limit, name
        assert 1 <= most[name, "redis"] <= redis_limit + (name == "jobs"), name


def test_the_gateway_is_on_loopback_unless_the_procfile_runs_it(new_stack):
    stack = new_stack()
    [alone] = stack.start("serve")
    assert [
        socket.laddr.ip for socket in psutil.Process(alone.pid).net_connections() if not socket.raddr
    ] == ["127.0.0.1"]
    stack.stop(alone)
    with honcho(stack, "honcho start web", 1) as run:
        assert eventually(lambda: listeners(run)) == [("0.0.0.0", stack.port)]
