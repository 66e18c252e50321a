"""Listing, correcting, forgetting and following facts."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Literal, TypeVar

import msgspec
from litestar import Response, delete, get, patch, post
from litestar.response import Stream
from msgspec import Meta

from factbus import _wire as wire
from factbus.errors import NotFound
from factbus.models import (
    SEQ_HEADER,
    Correction,
    Fact,
    FactPage,
    Id,
    Placed,
    Reads,
)
from factbus.tools import Forget, Forgotten, Remembered
from gateway import lookups, tools
from gateway.auth import AGENTS, check_whole_space, place_for
from gateway.feeds.feed import Feed, FeedQuery
from gateway.http import FOR_AGENTS, Call, allow, respond
from gateway.openapi import GUARDED, with_query
from gateway.write_masking import mask_write, with_warning
from gateway.writes import command_key
from memory.records import Correct
from storage import facts, replies

P = TypeVar("P", bound=Placed)


class FactsQuery(Placed, kw_only=True):
    scope: Literal["space"] | None = None
    cursor: str | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class FactQuery(Placed, kw_only=True):
    shared: bool = False
    request_id: Id | None = None


@get("/v1/facts", operation_class=with_query(FactsQuery), **FOR_AGENTS)
async def list_facts(request: Call) -> Response[FactPage]:
    """The current facts that can be seen from a place. Listing them does not count as reading them."""
    query, caller, audiences = request.query(FactsQuery), request.caller, None
    place = place_for(caller, query.place)
    if query.scope:
        check_whole_space(caller, query.place)
    else:
        audiences = (await request.service.viewpoints.of(caller, place)).audiences
    found = await lookups.page(request.space, audiences, query.cursor, query.limit, caller.seq)
    return respond(FactPage(*found, place), caller.seq)


@patch("/v1/facts/{id:str}", operation_class=with_query(FactQuery), **FOR_AGENTS)
async def correct_fact(request: Call, id: str, data: Correction) -> Response[Remembered]:
    """Give one fact or note a new value, or decide whether it is standing."""
    write = _for_fact(request, id, data, Correct)
    # Whether a value is a secret can depend on its key, and it must be masked before it is queued.
    fact = await _corrected(request, write)
    warning = await mask_write(write, fact.category, fact.key)
    reply = await request.service.writes.one(request.caller, "correct", write)
    return respond(with_warning(reply.body, warning), reply.seq)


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
    check_again = partial(service.authenticator.authorize, request.token, AGENTS)
    feed = Feed(service.database, service.fanout, check_again, request.caller, query)
    service.feeds.add(feed)
    headers = {SEQ_HEADER: str(feed.cursor), "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return Stream(feed.events(), media_type="text/event-stream", headers=headers)


@post("/v1/reads", guards=allow(AGENTS), status_code=204, **GUARDED)
async def reads(request: Call, data: Reads) -> None:
    """Count reads that a cache served, so that those facts stay hot."""
    request.service.access_log.add(request.caller.space, data.slots)


async def _corrected(request: Call, write: Correct) -> Fact:
    """The fact that a correction names. On a retry it has been replaced, and the first reply stands in."""
    viewpoint = await request.service.viewpoints.of(request.caller, write.place)
    if row := await facts.by_id(request.space, write.id, viewpoint.audiences, datetime.now(UTC)):
        return row.state.fact
    if write.request_id:
        for reply in (
            await replies.load(request.space, [command_key(request.caller, write.request_id)])
        ).values():
            with suppress(msgspec.ValidationError):  # an error, or another tool's reply
                return msgspec.json.decode(reply.body, type=Remembered).fact
    raise NotFound("no current fact that can be seen from here has this id")


def _for_fact(request: Call, fact_id: str, body: Placed, shape: type[P]) -> P:
    """A write to the fact that the URL names. Its place may be in the query or the body."""
    fields = msgspec.to_builtins(request.query(FactQuery)) | msgspec.to_builtins(body) | {"id": fact_id}
    write = wire.convert(fields, shape)
    tools.prepare(request.caller, write)
    return write


ROUTES = [list_facts, correct_fact, forget_fact, updates, reads]
