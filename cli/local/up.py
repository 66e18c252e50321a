"""`factbus up`: the whole service on this machine."""

import asyncio
import http.client
import os
import signal
import sysconfig
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import msgspec

from cli.local.child import end_leftover, free_port
from cli.local.files import private_folder, write_private
from cli.local.home import hold_home
from cli.local.servers import START_SECONDS, Postgres, Redis
from cli.local.supervisor import Process, Restarter, run_procfile, say
from factbus._local import Local, local_file
from factbus.errors import Conflict, Invalid, Unavailable
from runtime.settings import read_options
from storage import tokens
from storage.database import Database
from storage.migrate import migrate

BANNER = """
Factbus is ready at {url} (data in {home}; Ctrl-C stops it).
Try, in another terminal:
  factbus say "My favorite color is green" --channel slack --sender me
  factbus context "What is my favorite color?" --channel slack --sender me
  factbus token create my-agent
"""


class StopSignal:
    """Breaks into the slow steps of start-up. Later it only sets `received`, so no clean-up is cut short."""

    def __init__(self) -> None:
        self.received = False
        self.interrupts = True
        signal.signal(signal.SIGINT, self._receive)
        signal.signal(signal.SIGTERM, self._receive)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, self._receive)

    def _receive(self, *_: object) -> None:
        self.received = True
        if self.interrupts:
            self.interrupts = False
            raise KeyboardInterrupt


def up(port: int) -> int:
    """Run until a signal stops it, and give the exit code. Port 0 picks a free one."""
    _forget_other_databases()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stop = StopSignal()
        home = stack.enter_context(hold_home())
        pid_folder = private_folder(home / "pids")
        for pid_file in pid_folder.iterdir():
            end_leftover(pid_file)
        _check_port(port)

        postgres, redis = Postgres(home / "postgres"), Redis(home / "redis")
        for server in (postgres, redis):
            stack.callback(server.stop)
            server.launch()
        _prefetch_embedder()
        postgres.wait_ready()
        migrate(postgres.url)
        token = asyncio.run(_admin_token(postgres.url, home / "token"))
        redis.wait_ready()

        stop.interrupts = False
        port = _check_port(port)
        local = Local(f"http://127.0.0.1:{port}", token, postgres.url, redis.url)
        processes = stack.enter_context(run_procfile(_environment(local, port), pid_folder))
        restarters = [Restarter(postgres), Restarter(redis), *map(Restarter, processes)]
        if _await_gateway(port, processes, restarters, stop):
            write_private(local_file(), msgspec.json.encode(local).decode())
            stack.callback(local_file().unlink, missing_ok=True)
            print(BANNER.format(url=local.url, home=home), flush=True)
        while not stop.received:
            _supervise(restarters, 0.4)
    return 0


def _forget_other_databases() -> None:
    """Settings such as PGSSLMODE and PGHOSTADDR are meant for other servers, but would apply to ours."""
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]


def _check_port(port: int) -> int:
    if not 0 <= port <= 65535:
        raise Invalid(f"the port must be from 0 to 65535, not {port}")
    try:
        return free_port(port)
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise Conflict(f"cannot listen on port {port}: {reason}; choose another with --port") from None


def _prefetch_embedder() -> None:
    """Download the model once here, rather than in each process that needs it."""
    settings = read_options()
    if settings.embedder.lower() == "none" or settings.embedder_url:
        return
    from retrieval.embedders import prefetch

    try:
        prefetch(settings.embedder)
    except Unavailable as error:
        say(f"going on without the embedding model: {error}")


async def _admin_token(database_url: str, file: Path) -> str:
    """The token in the file if it still works, or else a new one."""
    token = file.read_text("utf-8", "replace").strip() if file.exists() else ""
    async with Database(database_url) as database:
        if not any(await tokens.callers(database, [token])):
            token = await tokens.create(database, "default", "operator", "admin")
    write_private(file, token)
    return token


def _environment(local: Local, port: int) -> dict[str, str]:
    return {
        **os.environ,
        "DATABASE_URL": local.database_url,
        "REDIS_URL": local.redis_url,
        "PORT": str(port),
        "FACTBUS_HOST": "127.0.0.1",
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
    }


def _await_gateway(
    port: int, processes: Sequence[Process], restarters: Sequence[Restarter], stop: StopSignal
) -> bool:
    """False if a signal came first."""
    web = next(process for process in processes if process.name == "web")
    first = web.child
    deadline = time.monotonic() + START_SECONDS
    while not stop.received:
        if _is_ready(port):
            return True
        if not first.running:
            raise Unavailable("the gateway ended before it was ready; its own message is above")
        if time.monotonic() > deadline:
            raise Unavailable(f"the gateway was not ready after {START_SECONDS} seconds")
        _supervise(restarters, 0.1)
    return False


def _is_ready(port: int) -> bool:
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=2)) as connection:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False


def _supervise(restarters: Sequence[Restarter], pause: float) -> None:
    for restarter in restarters:
        restarter.check()
    time.sleep(pause)
