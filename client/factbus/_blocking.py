"""The blocking client: the async one, run on an event loop in a thread of its own."""

import asyncio
import functools
import os
import threading
import weakref
from collections.abc import Callable, Coroutine
from datetime import datetime
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from factbus._cache import Cache
from factbus._client import AsyncClient
from factbus._subscription import Subscription
from factbus._tasks import cancel
from factbus.models import Fact, Place, Update

P = ParamSpec("P")
T = TypeVar("T")


class _Runner:
    def __init__(self, client: AsyncClient) -> None:
        self.client = client
        self.pid = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="factbus", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, T], timeout: float | None = None) -> T:
        future = asyncio.run_coroutine_threadsafe(
            work if timeout is None else asyncio.wait_for(work, timeout), self._loop
        )
        try:
            return future.result()
        finally:
            future.cancel()  # on Ctrl-C

    def close(self) -> None:
        if self.pid == os.getpid() and threading.current_thread() is not self._thread:
            self.run(self._end())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _end(self) -> None:
        # Calls that other threads are still making would otherwise wait for ever.
        await cancel(task for task in asyncio.all_tasks() if task is not asyncio.current_task())
        await self.client.close()


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(method)
    def call(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        runner = self._runner()
        return runner.run(method(runner.client, *args, **kwargs))

    return call


class BlockingSubscription:
    """Updates in order, with none missed. It is open from the moment that it is made."""

    def __init__(self, owner: "Client", subscription: Subscription) -> None:
        self._owner = owner  # keeps the client, and so its thread, alive
        self._runner = owner._runner()
        self._subscription = self._runner.run(subscription.__aenter__())

    @property
    def seq(self) -> int | None:
        """Where to resume from."""
        return self._subscription.seq

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Update:
        try:
            return self.next()
        except StopAsyncIteration:
            raise StopIteration from None

    def next(self, timeout: float | None = None) -> Update:
        """The next update. Raises `TimeoutError` if nothing comes in time, and can then be called again."""
        return self._runner.run(self._subscription.__anext__(), timeout)

    def close(self) -> None:
        """Stop following."""
        if self._owner._finalizer.alive:  # closing the client has closed this too
            self._runner.run(self._subscription.close())


class Client:
    """`AsyncClient` for programs without an event loop. Threads can share one, and it survives a fork."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        cache: Cache | None = None,
        patience: float = 30,
    ) -> None:
        self._connect = functools.partial(AsyncClient, url, token, cache=cache, patience=patience)
        self._start()

    def __enter__(self) -> Self:
        self._current.run(self._current.client.__aenter__())
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the subscriptions and the cache, and close the connections."""
        self._finalizer()

    def subscribe(
        self, place: Place | None = None, *, scope: Literal["space"] | None = None, after: int | None = None
    ) -> BlockingSubscription:
        """Follow the changes seen from `place`, or with `scope` all of them, from now or `after` a `seq`."""
        return BlockingSubscription(self, self._runner().client.subscribe(place, scope=scope, after=after))

    def recall(
        self,
        category: str,
        key: str,
        place: Place | None = None,
        *,
        fresh: bool = False,
        as_of: datetime | None = None,
    ) -> Fact | None:
        """The current fact under a category and key, or the one that held `as_of` a time."""
        runner = self._runner()
        # A hit is answered in this thread, since a trip to the other would cost more than the lookup.
        replica = runner.client._replica
        if (
            replica
            and replica.place == place
            and not (fresh or as_of)
            and (cached := replica.get(category, key))
        ):
            return cached[0]
        return runner.run(runner.client.recall(category, key, place, fresh=fresh, as_of=as_of))

    say = _blocking(AsyncClient.say)
    publish = _blocking(AsyncClient.publish)
    receipt = _blocking(AsyncClient.receipt)
    context = _blocking(AsyncClient.context)
    facts = _blocking(AsyncClient.facts)
    call = _blocking(AsyncClient.call)
    remember = _blocking(AsyncClient.remember)
    search = _blocking(AsyncClient.search)
    history = _blocking(AsyncClient.history)
    forget = _blocking(AsyncClient.forget)
    correct = _blocking(AsyncClient.correct)
    know = _blocking(AsyncClient.know)
    ask = _blocking(AsyncClient.ask)
    send = _blocking(AsyncClient.send)
    inbox = _blocking(AsyncClient.inbox)
    profile = _blocking(AsyncClient.profile)
    update_profile = _blocking(AsyncClient.update_profile)
    link = _blocking(AsyncClient.link)
    unlink = _blocking(AsyncClient.unlink)
    settings = _blocking(AsyncClient.settings)
    set_instructions = _blocking(AsyncClient.set_instructions)
    set_zone = _blocking(AsyncClient.set_zone)
    erase = _blocking(AsyncClient.erase)
    restore = _blocking(AsyncClient.restore)
    export = _blocking(AsyncClient.export)
    load = _blocking(AsyncClient.load)
    audit = _blocking(AsyncClient.audit)
    status = _blocking(AsyncClient.status)
    replay = _blocking(AsyncClient.replay)

    def _start(self) -> None:
        self._current = _Runner(self._connect())
        self._finalizer = weakref.finalize(self, self._current.close)

    def _runner(self) -> _Runner:
        if self._current.pid != os.getpid():
            self._start()
        return self._current
