"""The local servers and `factbus up`, through real processes."""

import os
import pwd
import signal
import socket
import stat
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import msgspec
import psutil
import psycopg
import pytest
import redis

from cli.local import as_nobody
from cli.local.binaries import binaries
from cli.local.child import end_leftover, wait_until
from cli.local.servers import Postgres, Redis
from cli.local.supervisor import procfile
from cli.local.throwaway import throwaway
from factbus._local import Local
from factbus.errors import Invalid, Unavailable

FACTBUS = Path(sysconfig.get_path("scripts")) / "factbus"
AWKWARD = 'it\'s a "hôme" $HOME; 家/' + "/".join(["long" * 50] * 3)
root_only = pytest.mark.skipif(os.geteuid() != 0, reason="needs root to switch user")


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def family(pid):
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def sql(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone() if cursor.description else None


def command(url, *words):
    with redis.from_url(url, decode_responses=True) as client:
        return client.execute_command(*words)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers") / AWKWARD
    with Postgres(folder / "postgres") as database, Redis(folder / "redis") as streams:
        yield database, streams


def test_servers_keep_acknowledged_writes_and_their_urls_through_kill_9(servers):
    database, streams = servers
    database_url, redis_url = database.url, streams.url
    sql(database_url, "create table kept as select 7")
    command(redis_url, "SET", "kept", "7")
    for server in servers:
        processes = family(server.pid)
        server.kill()
        assert not any(map(alive, processes))
        server.start()
        os.kill(server.pid, signal.SIGKILL)
        server.start()
    assert sql(database_url, "table kept") == (7,)
    assert command(redis_url, "GET", "kept") == "7"


def test_servers_sync_before_they_acknowledge(servers):
    database, streams = servers
    for name, value in {"fsync": "on", "synchronous_commit": "on", "jit": "off"}.items():
        assert sql(database.url, f"show {name}") == (value,)
    wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction", "save": ""}
    with redis.from_url(streams.url, decode_responses=True) as client:
        assert client.config_get(*wanted) == wanted


def test_postgres_folds_non_ascii_case(servers):
    assert sql(servers[0].url, "select lower('ÉЖ')") == ("éж",)


def test_postgres_logs_no_statement_or_value(servers):
    database, _ = servers
    sql(database.url, "create table once (said text unique); insert into once values ('peanuts')")
    for query in ("insert into once values ('peanuts')", "select 'peanuts'::int", "peanuts"):
        with pytest.raises(psycopg.Error, match="peanuts"):
            sql(database.url, query)
    log = database.log.read_text()
    assert "ready to accept connections" in log
    assert "peanuts" not in log


def test_servers_listen_on_loopback_and_need_a_password_that_no_command_line_shows(servers):
    database, streams = servers
    assert sql(database.url, "show listen_addresses") == ("127.0.0.1",)
    assert sql(database.url, "show unix_socket_directories") == ("",)
    assert [c.laddr.ip for c in psutil.Process(streams.pid).net_connections() if not c.raddr] == ["127.0.0.1"]
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(database.url, password="wrong")
    with pytest.raises(redis.AuthenticationError):
        command(f"redis://127.0.0.1:{streams.port}", "PING")
    for server in servers:
        assert mode(server.folder) == 0o700
        for process in family(server.pid):
            with suppress(psutil.NoSuchProcess):
                assert urlsplit(server.url).password not in " ".join(process.cmdline())


@root_only
def test_other_processes_of_nobody_cannot_read_the_data_of_roots_postgres(servers):
    database, _ = servers
    nobody = pwd.getpwnam("nobody").pw_uid
    assert psutil.Process(database.pid).uids().real == nobody
    for file in (database.folder / "password", Path(f"/proc/{database.pid}/cwd/PG_VERSION")):
        result = subprocess.run(["cat", file], user=nobody, env={"LC_ALL": "C"}, capture_output=True)
        assert b"Permission denied" in result.stderr


def test_a_server_that_cannot_start_says_why(tmp_path):
    server = Redis(tmp_path)
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", server.port))
        with pytest.raises(Unavailable, match="already in use"):
            server.start()


def test_a_path_too_long_for_postgres_is_refused(tmp_path):
    with pytest.raises(Invalid, match="over 900 bytes"):
        Postgres(tmp_path.joinpath(*["x" * 200] * 5))


def test_a_stranger_with_a_leftovers_id_is_spared(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        (tmp_path / "pid").write_text(f"{stranger.pid} 1.0")
        end_leftover(tmp_path / "pid")
    assert stranger.returncode == 0


def test_binaries_are_fetched_once_despite_an_interrupted_fetch_and_a_race(tmp_path):
    def fetch():
        code = "from cli.local.binaries import binaries; print(binaries())"
        env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", code], env=env, text=True, **pipes)

    with fetch() as interrupted:
        assert wait_until(lambda: any(tmp_path.glob("factbus/servers-*/downloads")), 60)
        interrupted.kill()
    results = [racer.communicate() for racer in [fetch(), fetch()]]
    assert sum("Fetching" in errors for _, errors in results) == 1
    for folder, _ in results:
        assert b" 18." in subprocess.check_output([Path(folder.strip()) / "postgres", "--version"])


class Up:
    def __init__(self, home, log, port, prefix):
        self.home, self.log = home, log
        env = {
            **os.environ,
            "FACTBUS_HOME": str(home),
            "FACTBUS_EMBEDDER": "none",
            "LC_ALL": "C",
            "PATH": os.defpath,
            "PGSSLMODE": "require",
        }
        with log.open("wb") as output:
            arguments = [*prefix, FACTBUS, "up", "--port", str(port)]
            self.process = subprocess.Popen(arguments, env=env, stdout=output, stderr=output)

    def ready(self):
        wait_until(lambda: "is ready" in self.output() or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.output()
        return msgspec.json.decode((self.home / "local.json").read_bytes(), type=Local)

    def output(self):
        return self.log.read_text("utf-8")

    def refusal(self):
        assert self.process.wait(30) != 0
        [line] = self.output().splitlines()
        return line

    def stop(self, how):
        processes = family(self.process.pid)
        self.process.send_signal(how)
        assert self.process.wait(40) == 0, self.output()
        assert not any(map(alive, processes))
        assert not (self.home / "local.json").exists()
        assert "Traceback" not in self.output()

    def services(self):
        """Process ids by name, of those that are running."""
        files = {name: self.home / "pids" / name for name in procfile()}
        files |= {name: self.home / name / "pid" for name in ("postgres", "redis")}
        found = {}
        for name, file in files.items():
            with suppress(FileNotFoundError, IndexError):
                found[name] = int(file.read_text().split()[0])
        return found


@pytest.fixture
def start(tmp_path):
    binaries()
    started = []

    def start(home, port=0, prefix=()):
        started.append(Up(home, tmp_path / f"{len(started)}.log", port, prefix))
        return started[-1]

    yield start
    for up in started:
        up.process.terminate()
        up.process.wait()


def serves(local):
    with suppress(httpx.TransportError), httpx.Client(base_url=local.url, trust_env=False) as client:
        facts = client.get("/v1/facts", headers={"Authorization": f"Bearer {local.token}"})
        return facts.status_code == client.get("/readyz").status_code == 200
    return False


def test_up_is_private_restarts_whatever_is_killed_and_stops_cleanly(start, tmp_path):
    tmp_path.chmod(0o710)
    home = tmp_path / AWKWARD
    up = start(home)
    local = up.ready()
    assert serves(local)
    assert local.url in up.output()
    assert [mode(path) for path in (tmp_path, home, home / "token", home / "local.json")] == [
        0o710,
        0o700,
        0o600,
        0o600,
    ]
    listeners = [c for c in psutil.Process(up.services()["web"]).net_connections() if c.status == "LISTEN"]
    assert [listener.laddr.ip for listener in listeners] == ["127.0.0.1"]

    assert "already running" in start(home).refusal()
    assert (home / "local.json").exists()

    before = up.services()
    assert len(before) == len(procfile()) + 2
    os.kill(before["resolve"], signal.SIGKILL)
    assert wait_until(lambda: up.services().get("resolve") not in (None, before["resolve"]), 30)
    assert {**up.services(), "resolve": before["resolve"]} == before
    for name in ("postgres", "redis", "web"):
        os.kill(before[name], signal.SIGKILL)
    assert wait_until(lambda: up.services().get("web") not in (None, before["web"]) and serves(local), 60)

    for secret in (local.token, urlsplit(local.database_url).password, urlsplit(local.redis_url).password):
        assert secret not in up.output()
    up.stop(signal.SIGTERM)


def test_up_leaves_nothing_after_kill_9_and_returns_with_its_token(start, tmp_path):
    home = tmp_path / "home"
    first = start(home)
    token = first.ready().token
    processes = family(first.process.pid)
    first.process.kill()
    assert wait_until(lambda: not any(map(alive, processes)), 30)
    assert not (home / "local.json").exists()

    # With its guards dead too, the services stay until the next start finds them.
    second = start(home)
    port = urlsplit(second.ready().url).port
    processes = family(second.process.pid)
    services = second.services().values()
    second.process.send_signal(signal.SIGSTOP)
    for child in processes[0].children():
        if child.pid not in services:
            child.kill()
    second.process.kill()
    assert all(alive(psutil.Process(pid)) for pid in services)

    third = start(home, port)
    local = third.ready()
    assert not any(map(alive, processes))
    assert local.token == token
    assert serves(local)
    third.stop(signal.SIGHUP)


def test_ctrl_c_during_the_first_start_leaves_a_home_that_works(start, tmp_path):
    home = tmp_path / "home"
    up = start(home)
    assert wait_until((home / "postgres/draft/base").exists, 60)
    up.stop(signal.SIGINT)
    with Postgres(home / "postgres") as database:
        assert sql(database.url, "select 1") == (1,)


@root_only
def test_up_works_as_an_ordinary_user(start, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    os.chown(home, pwd.getpwnam("nobody").pw_uid, -1)
    # The script lets that user read the checkout, the interpreter and the cache, wherever root keeps them.
    up = start(home, prefix=[sys.executable, "-I", as_nobody.__file__])
    assert serves(up.ready())
    assert all(process.uids().real != 0 for process in family(up.process.pid))
    up.stop(signal.SIGINT)


def test_a_busy_port_gets_a_one_line_reason(start, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert f"port {port}: address already in use" in start(tmp_path / "home", port).refusal()


def test_a_folder_that_everyone_shares_is_refused_and_left_as_it_was(start, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    assert "other users can write" in start(shared).refusal()
    assert mode(shared) == 0o1777
    assert not any(shared.iterdir())


def test_a_throwaway_serves_without_its_model_shows_its_log_on_failure_and_cleans_up(capsys, tmp_path):
    before = set(psutil.Process().children())
    with pytest.raises(ZeroDivisionError), throwaway({"FACTBUS_EMBEDDER": str(tmp_path)}) as local:
        assert serves(local)
        processes = [p for child in set(psutil.Process().children()) - before for p in family(child.pid)]
        home = Path(sql(local.database_url, "show data_directory")[0]).parents[1]
        assert "going on without the embedding model" in (home / "up.log").read_text("utf-8")
        raise ZeroDivisionError
    assert "Factbus is ready" in capsys.readouterr().err
    assert not any(map(alive, processes))
    assert not home.exists()
