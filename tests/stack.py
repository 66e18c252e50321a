"""Real Factbus processes on real servers, for tests and fault runs."""

import asyncio
import itertools
import os
import secrets
import shutil
import signal
import subprocess
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import msgspec
import psycopg
import redis

from cli.local.child import free_port
from factbus import Client
from storage import tokens
from storage.database import Database
from storage.migrate import migrate

FACTBUS = str(Path(sysconfig.get_path("scripts")) / "factbus")
WORKERS = ("filter", "extract", "resolve", "tiers", "index", "jobs")

_redis_databases = itertools.cycle(range(2, 16))


def clean_env(**extra):
    """This process's environment, without the developer's own Factbus settings."""
    ours = ("FACTBUS_", "OPENAI_", "OPENROUTER_", "DATABASE_URL", "REDIS_URL", "PG", "PORT")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {name: str(value) for name, value in extra.items()}


def chosen(variable):
    """The programs that `make test-hosting` names; by default, those of `factbus up`."""
    return Path(os.environ[variable]) if variable in os.environ else None


def eventually(condition, seconds=30):
    """For what has no signal of its own: ask until the answer is true, and return it."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"still {answer!r} after {seconds} s"
        time.sleep(0.02)
    return answer


def new_database(postgres_url):
    name = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return psycopg.conninfo.make_conninfo(postgres_url, dbname=name)


def new_redis(redis_url, number=None):
    """An empty numbered database of that server."""
    url = f"{redis_url.partition('?')[0].removesuffix('/0')}/{number or next(_redis_databases)}"
    with redis.Redis.from_url(url) as client:
        client.flushdb()
    return url


def take_snapshot(postgres, copy):
    """Copy the data folder as a crash leaves it."""
    postgres.kill()
    subprocess.run(["cp", "-a", postgres.folder / "data", copy], check=True)
    postgres.start()


def restore_snapshot(postgres, copy):
    postgres.kill()
    shutil.rmtree(postgres.folder / "data")
    copy.rename(postgres.folder / "data")
    postgres.start()


class Stack:
    """One install. `start` takes "serve" and the workers' names, and `env` holds their settings."""

    def __init__(self, database_url, redis_url, logs, migrated=True, **env):
        self.database_url, self.redis_url, self.logs = database_url, redis_url, Path(logs)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = clean_env(DATABASE_URL=database_url, REDIS_URL=redis_url, PORT=self.port, **env)
        self.redis = redis.Redis.from_url(redis_url, protocol=2)
        self.processes = []
        self._spaces = []
        if migrated:
            migrate(database_url)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for space in self._spaces:
            space.close()
        for process in self.processes:
            process.kill()
        for process in self.processes:
            process.wait()
        self.redis.close()

    def start(self, *names):
        """Returns the processes once each says that it has started."""
        started = [self.spawn(name) for name in names]
        for process in started:
            self.wait_ready(process)
        return started

    def spawn(self, name, command=None, **env):
        command = command or [FACTBUS, *(["serve"] if name == "serve" else ["worker", name])]
        settings = self.env | {key: str(value) for key, value in env.items()}
        log = self.logs / f"{name}-{len(self.processes)}-{self.port}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(command, env=settings, stdout=output, stderr=output)
        process.name, process.log, process.url = name, log, f"http://127.0.0.1:{settings['PORT']}"
        self.processes.append(process)
        return process

    def wait_ready(self, process):
        def ready():
            assert process.poll() is None, process.log.read_text()
            if process.name != "serve":
                return "event=started" in process.log.read_text()
            return "event=serving" in process.log.read_text() and _is_ready(process.url)

        eventually(ready, 90)

    def stop(self, process, how=signal.SIGTERM):
        process.send_signal(how)
        return process.wait(30)

    def log_text(self):
        return "".join(process.log.read_text() for process in self.processes)

    def sql(self, query, *params):
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            cursor = connection.execute(query, params or None)
            return cursor.fetchall() if cursor.description else []

    def space(self, name=None):
        self._spaces.append(Space(self, name or f"s{secrets.token_hex(4)}"))
        return self._spaces[-1]

    def everything_stored(self):
        """Every row of every table and every Redis key with its content, as one text."""
        tables = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'factbus'")
        rows = [self.sql(f"SELECT t::text FROM factbus.{table} t") for (table,) in tables]
        readers = {
            b"string": self.redis.get,
            b"stream": self.redis.xrange,
            b"hash": self.redis.hgetall,
            b"set": self.redis.smembers,
            b"list": lambda key: self.redis.lrange(key, 0, -1),
            b"zset": lambda key: self.redis.zrange(key, 0, -1),
            b"none": lambda key: None,
        }
        return repr([rows, [(key, readers[self.redis.type(key)](key)) for key in self.redis.scan_iter()]])


class Space:
    """A space with an admin. `client` and `http` are that admin's."""

    def __init__(self, stack, name):
        self.stack, self.name = stack, name
        self._open = []
        self.markers = set()
        self.admin_token = self.token("root", "admin")
        self.client = self.connect(self.admin_token)
        self.http = self.http_with(self.admin_token)

    def token(self, agent, role="agent", place=None, display_name=None):
        async def create():
            async with Database(self.stack.database_url) as database:
                return await tokens.create(database, self.name, agent, role, place, display_name)

        # In a thread, so that async tests can call it too.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, create()).result()

    def agent(self, name, role="agent", place=None, display_name=None, **options):
        return self.connect(self.token(name, role, place, display_name), **options)

    def connect(self, token, url=None, **options):
        self._open.append(Client(url or self.stack.url, token, **options))
        return self._open[-1]

    def http_with(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._open.append(httpx.Client(base_url=self.stack.url, headers=headers, timeout=40, verify=False))
        return self._open[-1]

    def say(self, text, place, **fields):
        """Returns the settled receipt."""
        message = {"channel": place.channel, "sender": place.sender, "group": place.group, "text": text}
        [receipt] = self.client.publish(message | fields, wait=True)
        assert receipt.status != "pending"
        return receipt

    def texts(self, place=None, scope=None):
        """The texts of the current facts that can be seen from there, as one."""
        return " | ".join(sorted(fact.text for fact in self.client.facts(place, scope=scope).facts))

    def everything_readable(self, places=()):
        """What an admin gets from every read and replay, at these places too, as one text."""
        wheres = [{}, *(msgspec.to_builtins(place) for place in places)]
        replies = [
            self.http.get(path) for path in ("/v1/export", "/v1/audit?limit=1000", "/v1/console/facts")
        ]
        replies += [self.http.get(f"/v1/console/facts/{fact['id']}") for fact in replies[-1].json()["facts"]]
        for where in wheres:
            for query in ("what do you know about me?", "continue where we left off"):
                replies.append(self.http.post("/v1/context", json=where | {"query": query, "budget": 9000}))
        texts = [reply.raise_for_status().text for reply in replies]
        # No feed replays past a link, so the log and its copy in Redis are read directly.
        texts.append(self.stack.sql("SELECT body::text FROM factbus.changes WHERE space = %s", self.name))
        stream = self.stack.redis.xrange("factbus:facts")
        texts += [fields[b"data"].decode() for _, fields in stream if fields[b"space"] == self.name.encode()]
        return repr(texts)

    def run(self, *arguments, token=None, **options):
        """The `factbus` command, against this space."""
        env = self.stack.env | {"FACTBUS_URL": self.stack.url, "FACTBUS_TOKEN": token or self.admin_token}
        return subprocess.run(
            [FACTBUS, *map(str, arguments)], env=env, capture_output=True, text=True, **options
        )

    def close(self):
        while self._open:
            self._open.pop().close()


def running(stack, name):
    return [process for process in stack.processes if process.name == name and process.poll() is None]


@contextmanager
def frozen(stack, name):
    [process] = running(stack, name)
    process.send_signal(signal.SIGSTOP)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGCONT)


def heard(space, updates):
    """Every update that this subscription has been sent so far, found by sending it a last one."""
    marker = space.client.remember("marker", secrets.token_hex(4), 1).fact
    found = []
    while (update := updates.next(timeout=30)).fact is None or update.fact.id != marker.id:
        found.append(update)
    space.client.forget(id=marker.id)
    space.markers.add(marker.id)
    return [update for update in found if not (update.fact and update.fact.id in space.markers)]


def _is_ready(url):
    try:
        return httpx.get(f"{url}/readyz", verify=False).status_code == 200
    except httpx.TransportError:
        return False
