"""The routes that adapters and agents use."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from litestar import Response, delete, get, patch, post
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import ResponseSpec
from litestar.response import Stream
from msgspec import Meta, Struct

from factbus import wire
from factbus.errors import Conflict, FactbusError, NotFound, TooLarge
from factbus.models import (
    MAX_BATCH,
    SEQ_HEADER,
    Context,
    ContextRequest,
    Correction,
    FactPage,
    Id,
    Message,
    Placed,
    Problem,
    Profile,
    ProfileUpdate,
    Reads,
    Receipt,
    Receipts,
)
from factbus.tools import TOOLS, Batch, BatchResult, BatchResults, Forget, Forgotten, Remembered
from gateway import lookups, tools
from gateway.feeds import Feed, FeedQuery
from gateway.http import Call, allow, respond
from gateway.openapi import GUARDED, with_query
from gateway.permissions import AGENTS, ANYONE, check_own_messages, check_whole_space, place_for
from language.masking import mask_value
from memory.messages import Settled
from memory.records import Correct
from storage import agents, facts, messages

P = TypeVar("P", bound=Placed)

FOR_AGENTS: dict[str, Any] = {"guards": allow(AGENTS), "status_code": 200, **GUARDED}


class PublishQuery(Struct, forbid_unknown_fields=True):
    wait: bool = False


class FactsQuery(Placed, kw_only=True):
    scope: Literal["space"] | None = None
    cursor: str | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class FactQuery(Placed, kw_only=True):
    shared: bool = False
    request_id: Id | None = None


@post(
    "/v1/messages",
    guards=allow(ANYONE),
    status_code=202,
    operation_class=with_query(PublishQuery),
    security=GUARDED["security"],
    responses=GUARDED["responses"]
    | {200: ResponseSpec(Receipts, generate_examples=False, description="Settled")},
)
async def publish(request: Call, data: Message | list[Message]) -> Response[Receipts]:
    """Publish a message, or a list of up to 1,000. With `wait`, answer once all are searchable."""
    said, wait = data if isinstance(data, list) else [data], request.query(PublishQuery).wait
    caller, intake = request.caller, request.service.intake
    if len(said) > MAX_BATCH:
        raise TooLarge(f"a list holds at most {MAX_BATCH} messages")
    if caller.place:
        await check_own_messages(request.space, caller, said)
    ids = await intake.accept(caller.space, caller.agent, said, request.idempotency_key)
    if not wait:
        return respond(Receipts([Receipt(receipt, "pending") for receipt in ids]), status=202)
    receipts, seq = await intake.settled(caller.space, ids)
    return respond(Receipts(receipts), seq, 202 if seq is None else 200)


@get("/v1/receipts/{id:str}", guards=allow(ANYONE), **GUARDED)
async def receipt(request: Call, id: str) -> Receipt:
    """What became of a message."""
    caller = request.caller
    found = (await request.service.intake.receipts(caller.space, [id])).get(id) if id.isalnum() else None
    if found and caller.place:
        # Ids can be worked out from a place and a message's id, so they prove nothing.
        stored = (await messages.load(request.space, [id], Settled)).get(id)
        found = None if stored and stored.message and stored.message.place != caller.place else found
    if found is None:
        raise NotFound("there is no such receipt")
    return found


@post("/v1/context", **FOR_AGENTS)
async def context(request: Call, data: ContextRequest) -> Response[Context]:
    """A block for the prompt, with what is known that bears on the query."""
    return respond(await tools.context(request.service, request.caller, data))


def tool_route(name: str) -> HTTPRouteHandler:
    async def call(request: Call, data: Any) -> Any:
        return respond(*await tools.call(request.service, request.caller, name, data))

    arguments, reply = TOOLS[name]
    call.__name__, call.__doc__ = name, arguments.__doc__
    call.__annotations__ |= {"data": arguments, "return": Response[reply]}  # type: ignore[valid-type]
    return post(f"/v1/tools/{name}", parse=partial(tools.parse, name), **FOR_AGENTS)(call)


@post("/v1/batch", **FOR_AGENTS)
async def batch(request: Call, data: Batch) -> Response[BatchResults]:
    """Several writes in one request. Each succeeds or fails by itself."""
    results, writes = [BatchResult() for _ in data.calls], {}
    for position, call in enumerate(data.calls):
        try:
            arguments = tools.parse(call.tool, call.arguments)
            tools.prepare(request.caller, arguments)
            writes[position] = call.tool, arguments
        except FactbusError as error:
            results[position].error = Problem(error.code, str(error))
    replies = await request.service.writes.many(request.caller, list(writes.values()))
    for position, reply in zip(writes, replies, strict=True):
        results[position] = (
            BatchResult(error=Problem(*reply.error)) if reply.error else BatchResult(reply.body)
        )
    return respond(BatchResults(results), max((reply.seq for reply in replies), default=0))


@get("/v1/facts", operation_class=with_query(FactsQuery), **FOR_AGENTS)
async def list_facts(request: Call) -> Response[FactPage]:
    """The current facts that can be seen from a place. Listing them does not count as reading them."""
    query, caller, readers = request.query(FactsQuery), request.caller, None
    place = place_for(caller, query.place)
    if query.scope:
        check_whole_space(caller, query.place)
    else:
        readers = (await request.service.viewpoints.of(caller, place)).readers
    found = await lookups.page(request.space, readers, query.cursor, query.limit, caller.seq)
    return respond(FactPage(*found, place), caller.seq)


@patch("/v1/facts/{id:str}", operation_class=with_query(FactQuery), **FOR_AGENTS)
async def correct_fact(request: Call, id: str, data: Correction) -> Response[Remembered]:
    """Give one fact or note a new value."""
    wire.check_value(data.value, "value")
    write = _for_fact(request, id, data, Correct)
    # Whether a value is a secret can depend on its key, and it must be masked before it is queued.
    viewpoint = await request.service.viewpoints.of(request.caller, write.place)
    if row := await facts.by_id(request.space, write.id, viewpoint.readers, datetime.now(UTC)):
        write.value = mask_value(write.value, row.state.fact.key)
    reply = await request.service.writes.one(request.caller, "correct", write)
    return respond(reply.body, reply.seq)


@delete("/v1/facts/{id:str}", operation_class=with_query(FactQuery), **FOR_AGENTS)
async def forget_fact(request: Call, id: str) -> Response[Forgotten]:
    """Forget one fact or note, and its history."""
    write = _for_fact(request, id, wire.decode(await request.body(), FactQuery), Forget)
    reply = await request.service.writes.one(request.caller, "forget", write)
    if not msgspec.json.decode(reply.body, type=Forgotten).forgotten:
        raise NotFound("no current fact that can be seen from here has this id")
    return respond(reply.body, reply.seq)


@get("/v1/updates", operation_class=with_query(FeedQuery), media_type="text/event-stream", **FOR_AGENTS)
async def updates(request: Call) -> Stream:
    """Server-sent events: every change that can be seen from a place, in order."""
    service, last = request.service, request.headers.get("last-event-id")
    # A browser that reconnects repeats its first URL, so the header is the newer of the two.
    query = request.query(FeedQuery, after=last) if last else request.query(FeedQuery)
    check_again = partial(service.doorkeeper.authorize, request.token, AGENTS)
    feed = Feed(service.database, service.hub, check_again, request.caller, query)
    service.feeds.add(feed)
    headers = {SEQ_HEADER: str(feed.cursor), "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return Stream(feed.events(), media_type="text/event-stream", headers=headers)


@post("/v1/reads", guards=allow(AGENTS), status_code=204, **GUARDED)
async def reads(request: Call, data: Reads) -> None:
    """Count reads that a cache served, so that those facts stay hot."""
    request.service.reads.add(request.caller.space, data.slots)


@get("/v1/profile", **FOR_AGENTS)
async def profile(request: Call) -> Profile:
    """The calling agent's display name and profile."""
    return (await agents.profiles(request.space, request.caller.agent))[0]


@patch("/v1/profile", **FOR_AGENTS)
async def update_profile(request: Call, data: ProfileUpdate) -> Profile:
    """Change the calling agent's display name, or replace its profile."""
    # A profile speaks for the agent at every place.
    place_for(request.caller, None, shared=True)
    if data.profile is not msgspec.UNSET:
        wire.check_value(data.profile, "profile")
        data.profile = mask_value(data.profile)
    updated = await agents.update(request.space, request.caller.agent, data)
    if updated is None:
        raise Conflict("`if_version` is not the profile's current version")
    return updated


def _for_fact(request: Call, fact_id: str, body: Placed, shape: type[P]) -> P:
    """A write to the fact that the URL names. Its place may be in the query or the body."""
    fields = msgspec.to_builtins(request.query(FactQuery)) | msgspec.to_builtins(body) | {"id": fact_id}
    write = wire.convert(fields, shape)
    tools.prepare(request.caller, write)
    return write


ROUTES = [
    publish,
    receipt,
    context,
    *map(tool_route, TOOLS),
    batch,
    list_facts,
    correct_fact,
    forget_fact,
    updates,
    reads,
    profile,
    update_profile,
]
