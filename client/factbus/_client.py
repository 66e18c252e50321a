"""The async client. The blocking one wraps it."""

import asyncio
import logging
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self, TypeVar
from urllib.parse import quote
from weakref import WeakSet

import msgspec
from msgspec.structs import replace

from factbus import _exports, models, operations, tools
from factbus._cache import Cache, Replica
from factbus._subscription import Subscription
from factbus._tasks import cancel
from factbus._transport import Query, Response, Transport, encode
from factbus.errors import Invalid
from factbus.models import (
    MAX_BATCH,
    MAX_BODY,
    Context,
    Fact,
    InboxMessage,
    Message,
    Place,
    Profile,
    Receipt,
    Tier,
)

T = TypeVar("T")
Said = Message | Mapping[str, Any]


class AsyncClient:
    """A connection to Factbus: at `url`, else `FACTBUS_URL`, else the local `factbus up`.

    Writes take effect once, and are retried through an outage for up to `patience` seconds.
    Reads are not retried. With a `cache`, `recall` at its place is answered from a local replica.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        cache: Cache | None = None,
        patience: float = 30,
    ) -> None:
        self._transport = Transport(url, token, patience)
        self._replica = Replica(self._transport, cache) if cache else None
        self._tasks: list[asyncio.Task[None]] = []
        self._subscriptions: WeakSet[Subscription] = WeakSet()

    async def __aenter__(self) -> Self:
        await self._start_replica()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """End the subscriptions and the cache, and close the connections."""
        await cancel(self._tasks)
        self._tasks = []
        for subscription in list(self._subscriptions):
            await subscription.close()
        if self._replica:
            await self._replica.report_reads()
        await self._transport.close()

    async def say(self, text: str, place: Place, *, wait: bool = False) -> Receipt:
        """Publish one message. With `wait`, return once it is settled and searchable."""
        message = Message(channel=place.channel, sender=place.sender, group=place.group, text=text)
        return (await self.publish(message, wait=wait))[0]

    async def publish(self, messages: Said | Iterable[Said], *, wait: bool = False) -> list[Receipt]:
        """One receipt for each message. With `wait`, they are settled, unless that takes over 25 seconds."""
        said = [messages] if isinstance(messages, Message | Mapping) else messages
        receipts: list[Receipt] = []
        for body in _bodies(said):
            query = {"wait": "true"} if wait else None
            reply = await self._transport.request("POST", "/v1/messages", body, query, retry=True)
            receipts += self._written(reply, models.Receipts).receipts
        return receipts

    async def receipt(self, id: str) -> Receipt:
        """What became of the message that got this receipt id."""
        return await self._read("GET", f"/v1/receipts/{quote(id, safe='')}", Receipt)

    async def context(
        self,
        query: str | None = None,
        place: Place | None = None,
        *,
        session: str | None = None,
        budget: int | None = None,
        at: datetime | None = None,
        include: Sequence[models.Part] | None = None,
    ) -> Context:
        """A block for the prompt, of at most `budget` tokens, without what was learned in `session`.

        `at` is the time of the question. `include` picks from the parts `standing` and `relevant`; the first
        needs no `query`, and alone stays the same until a standing fact changes.
        """
        fields = _fields(place, query=query, session=session, budget=budget, at=at, include=include)
        return await self._read("POST", "/v1/context", Context, fields)

    def subscribe(
        self, place: Place | None = None, *, scope: Literal["space"] | None = None, after: int | None = None
    ) -> Subscription:
        """Follow the changes seen from `place`, or with `scope` all of them, from now or `after` a `seq`."""
        self._subscriptions.add(
            subscription := Subscription(self._transport, _fields(place, scope=scope), after)
        )
        return subscription

    async def facts(
        self, place: Place | None = None, *, scope: Literal["space"] | None = None
    ) -> models.FactPage:
        """Every current fact that can be seen from there, and the `seq` to subscribe after."""
        query = _fields(place, scope=scope, limit=1000)
        found = await self._read("GET", "/v1/facts", models.FactPage, query=query)
        while found.next:
            page = await self._read("GET", "/v1/facts", models.FactPage, query=query | {"cursor": found.next})
            found.facts += page.facts
            found.next = page.next
        return found

    async def call(self, tool: str, arguments: Mapping[str, Any], place: Place | None = None) -> Any:
        """Any tool by name, for arguments that a model filled in. They cannot choose the place."""
        if tool not in tools.TOOLS:
            raise Invalid(f"there is no such tool: use one of {', '.join(tools.TOOLS)}")
        if named := {*arguments, *(arguments.get("options") or ())} & set(Place.__struct_fields__):
            raise Invalid(f"`{min(named)}` is not an argument of the tool: the place comes from the host")
        return await self._tool(tool, _fields(place) | dict(arguments), tools.TOOLS[tool].reply)

    async def remember(
        self,
        category: str,
        key: str,
        value: Any,
        place: Place | None = None,
        *,
        ttl: float | None = None,
        tier: Tier | None = None,
        source: str | None = None,
        standing: bool | None = None,
        shared: bool = False,
        if_version: int | None = None,
        request_id: str | None = None,
    ) -> tools.Remembered:
        """Store `value` under a category and key, replacing the value before it.

        It expires after `ttl` seconds. With `if_version`, it raises `Conflict` unless that is the current
        version, where 0 means absent. With `shared`, or with no place, everyone in the space can see it.
        `standing` decides whether it is in every context; by default, Factbus judges that.
        """
        fields = _fields(place, category=category, key=key, ttl=ttl, tier=tier, source=source, shared=shared)
        fields |= _fields(None, if_version=if_version, request_id=request_id) | {"value": value}
        fields |= {} if standing is None else {"standing": standing}
        return await self._tool("remember", fields, tools.Remembered)

    async def recall(
        self,
        category: str,
        key: str,
        place: Place | None = None,
        *,
        fresh: bool = False,
        as_of: datetime | None = None,
    ) -> Fact | None:
        """The current fact under a category and key, or the one that held `as_of` a time.

        `fresh` skips the cache, and so sees every write that was acknowledged to anyone before.
        """
        replica = self._replica if self._replica and self._replica.place == place and not as_of else None
        if replica and not self._tasks:
            await self._start_replica()
        if replica and not fresh and (cached := replica.get(category, key)):
            return cached[0]
        body = encode(_fields(place, category=category, key=key, as_of=as_of))
        reply = await self._transport.request("POST", "/v1/tools/recall", body)
        fact = msgspec.json.decode(reply.body, type=tools.Recalled).fact
        if replica:
            replica.learn(category, key, fact, reply.seq)
        return fact

    async def search(
        self,
        query: str,
        place: Place | None = None,
        *,
        tier: Tier | None = None,
        category: str | None = None,
        limit: int | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Fact]:
        """Find facts by meaning, by keywords, or by part of a category or key. Best first."""
        fields = _fields(
            place, query=query, tier=tier, category=category, limit=limit, since=since, until=until
        )
        return (await self._tool("search", fields, tools.Found)).facts

    async def history(
        self, category: str, key: str, place: Place | None = None, *, limit: int | None = None
    ) -> list[Fact]:
        """The values that a category and key has had, newest first: all of them, or the newest `limit`."""
        found: list[Fact] = []
        cursor = None
        while True:
            wanted = None if limit is None else min(limit - len(found), MAX_BATCH)
            fields = _fields(place, category=category, key=key, limit=wanted, cursor=cursor)
            page = await self._tool("history", fields, tools.Versions)
            found += page.versions
            if not (cursor := page.next) or len(found) == limit:
                return found

    async def forget(
        self,
        category: str | None = None,
        key: str | None = None,
        place: Place | None = None,
        *,
        id: str | None = None,
        shared: bool = False,
    ) -> bool:
        """Forget a fact and its history, by category and key or by `id`. Returns whether there was one."""
        fields = _fields(place, category=category, key=key, id=id, shared=shared)
        return (await self._tool("forget", fields, tools.Forgotten)).forgotten

    async def correct(
        self,
        id: str,
        value: Any = msgspec.UNSET,
        place: Place | None = None,
        *,
        shared: bool = False,
        standing: bool | None = None,
    ) -> tools.Remembered:
        """Give one fact or note a new value, or decide whether it is `standing`, or both."""
        fields = _fields(place, shared=shared, request_id=secrets.token_hex(16))
        fields |= {} if value is msgspec.UNSET else {"value": value}
        fields |= {} if standing is None else {"standing": standing}
        return await self._write("PATCH", f"/v1/facts/{quote(id, safe='')}", tools.Remembered, fields)

    async def know(
        self, subject: str, predicate: str, object: str, place: Place | None = None, *, shared: bool = False
    ) -> tools.Triple:
        """Add a relation between two things to the knowledge graph."""
        fields = _fields(place, subject=subject, predicate=predicate, object=object, shared=shared)
        known = await self._tool("know", fields, tools.Known)
        _pass_on(known.warning)
        return known.triple

    async def ask(
        self,
        subject: str,
        place: Place | None = None,
        *,
        depth: int | None = None,
        direction: Literal["out", "in", "both"] | None = None,
        predicate: str | None = None,
    ) -> tools.Answer:
        """Walk the knowledge graph from `subject`, following up to `depth` relations."""
        fields = _fields(place, subject=subject, depth=depth, direction=direction, predicate=predicate)
        return await self._tool("ask", fields, tools.Answer)

    async def send(
        self, recipient: str, message: Any, place: Place | None = None, *, request_id: str | None = None
    ) -> str:
        """Put a message in an agent's inbox, or with `broadcast` in all others'. Returns the message's id."""
        fields = _fields(place, recipient=recipient, request_id=request_id) | {"message": message}
        sent = await self._tool("send", fields, tools.Sent)
        _pass_on(sent.warning)
        return sent.id

    async def inbox(
        self, *, unread_only: bool = False, ack: Iterable[str] = (), limit: int | None = None
    ) -> list[InboxMessage]:
        """This agent's messages, oldest first. A message stays unread until its id is passed in `ack`."""
        fields = _fields(None, unread_only=unread_only, ack=list(ack), limit=limit)
        return (await self._tool("inbox", fields, tools.InboxMessages)).messages

    async def profile(self) -> Profile:
        """This agent's display name and profile."""
        return await self._read("GET", "/v1/profile", Profile)

    async def update_profile(
        self, profile: Any = msgspec.UNSET, *, display_name: str | None = None, if_version: int | None = None
    ) -> Profile:
        """Replace this agent's profile, or change its display name. What is left out keeps its value."""
        return await self._read(
            "PATCH", "/v1/profile", Profile, models.ProfileUpdate(display_name, profile, if_version)
        )

    async def link(self, *handles: str) -> operations.Person:
        """Make these handles one person, and merge their facts."""
        return await self._write("POST", "/v1/links", operations.Person, {"handles": handles})

    async def unlink(self, handle: str) -> operations.Person:
        """Make a handle its own person again. It takes along what it said."""
        return await self._write("POST", "/v1/unlink", operations.Person, {"handle": handle})

    async def set_zone(self, handle: str, zone: str | None) -> operations.Person:
        """Choose the time zone, such as `Europe/Oslo`, in which this person's "tomorrow" is read."""
        return await self._write(
            "PATCH", f"/v1/people/{quote(handle, safe='')}", operations.Person, {"zone": zone}
        )

    async def erase(
        self,
        handle: str | None = None,
        *,
        channel: str | None = None,
        group: str | None = None,
        space: str | None = None,
    ) -> operations.Erased:
        """Erase the person with `handle`, the `group` on `channel`, or the token's own `space`, by its name."""
        fields = _fields(None, handle=handle, channel=channel, group=group, space=space)
        return await self._write("POST", "/v1/erase", operations.Erased, fields)

    async def restore(self, receipt: str) -> int:
        """Undo a person's request to forget, named by its receipt. Returns how many messages are back."""
        return (await self._write("POST", "/v1/restore", operations.Restored, {"receipt": receipt})).messages

    async def export(self, file: str | PathLike[str] | BinaryIO, handle: str | None = None) -> None:
        """Write the space, or the person with `handle`, as JSON Lines. A new file is for its owner alone."""
        async with self._transport.open("GET", "/v1/export", query={"handle": handle}) as response:
            with _exports.writing(file) as output:
                async for chunk in response.content.iter_any():
                    output.write(chunk)

    async def load(self, path: str | PathLike[str]) -> operations.Loaded:
        """Load an export. It is safe to repeat."""
        total = operations.Loaded()
        for body in _exports.runs(Path(path)):
            run = await self._write("POST", "/v1/load", operations.Loaded, msgspec.Raw(body))
            total = operations.Loaded(total.loaded + run.loaded, total.skipped + run.skipped)
        return total

    async def audit(self, query: operations.AuditQuery | None = None) -> list[operations.AuditEntry]:
        """Tool writes, conflicts, links and erasures, newest first."""
        query, found = query or operations.AuditQuery(), list[operations.AuditEntry]()
        while True:
            page = await self._read("GET", "/v1/audit", operations.AuditLog, query=msgspec.to_builtins(query))
            found += page.entries
            if not page.truncated or len(page.entries) == query.limit:
                return found
            query = replace(query, until=found[-1].at, limit=query.limit - len(page.entries))

    async def status(self) -> operations.SpaceStatus:
        """How the pipeline and this token's space are doing."""
        return await self._read("GET", "/v1/status", operations.SpaceStatus)

    async def settings(self) -> operations.SpaceSettings:
        """The settings of this token's space."""
        return await self._read("GET", "/v1/settings", operations.SpaceSettings)

    async def set_instructions(self, instructions: str | None) -> operations.SpaceSettings:
        """Tell the model what to keep in this space, such as "only travel preferences". None clears it."""
        return await self._write(
            "PATCH", "/v1/settings", operations.SpaceSettings, {"instructions": instructions}
        )

    async def replay(self, ids: list[str] | None = None) -> int:
        """Try these failed messages again, or all of them, and count them."""
        return (await self._write("POST", "/v1/replay", operations.Replayed, operations.Replay(ids))).replayed

    async def _start_replica(self) -> None:
        if self._replica and not self._tasks:
            self._tasks = [
                asyncio.create_task(self._replica.follow()),
                asyncio.create_task(self._replica.report()),
            ]
            await self._replica.ready.wait()

    async def _tool(self, name: str, fields: dict[str, Any], shape: type[T]) -> T:
        if not issubclass(tools.TOOLS[name].arguments, tools.Write):
            return await self._read("POST", f"/v1/tools/{name}", shape, fields)
        if not fields.get("request_id"):
            fields["request_id"] = secrets.token_hex(16)
        return self._written(await self._transport.write(name, encode(fields)), shape)

    async def _read(
        self, method: str, path: str, shape: type[T], body: object = None, query: Query | None = None
    ) -> T:
        reply = await self._transport.request(method, path, None if body is None else encode(body), query)
        return msgspec.json.decode(reply.body, type=shape)

    async def _write(self, method: str, path: str, shape: type[T], body: object) -> T:
        return self._written(await self._transport.request(method, path, encode(body), retry=True), shape)

    def _written(self, reply: Response, shape: type[T]) -> T:
        if self._replica:
            self._replica.wrote(reply.seq)
        return msgspec.json.decode(reply.body, type=shape)


def _pass_on(warning: str | None) -> None:
    """For the methods whose result has no room for the reply's warning."""
    if warning:
        logging.getLogger("factbus").warning(warning)


def _fields(place: Place | None, **fields: Any) -> dict[str, Any]:
    if place:
        fields |= {"channel": place.channel, "sender": place.sender} | (
            {} if place.group is None else {"group": place.group}
        )
    return {name: value for name, value in fields.items() if value is not None and value is not False}


def _bodies(messages: Iterable[Said]) -> Iterator[bytes]:
    """Lists within the gateway's limits of count and size."""
    batch: list[bytes] = []
    size = 0
    for message in map(encode, messages):
        if batch and (len(batch) == MAX_BATCH or size + len(message) > MAX_BODY // 2):
            yield b"[%b]" % b",".join(batch)
            batch, size = [], 0
        batch.append(message)
        size += len(message)
    if batch:
        yield b"[%b]" % b",".join(batch)
