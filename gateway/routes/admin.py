"""The routes that need an admin token."""

from typing import Any

from litestar import Response, get, patch, post
from litestar.response import Stream
from msgspec import UNSET, Raw, Struct

from factbus import _wire as wire
from factbus.models import Handle
from factbus.operations import (
    AuditLog,
    AuditQuery,
    Erased,
    Erasure,
    Failure,
    Failures,
    Link,
    Loaded,
    Person,
    PersonUpdate,
    Replay,
    Replayed,
    Restore,
    Restored,
    SettingsUpdate,
    SpaceSettings,
    SpaceStatus,
    Unlink,
)
from gateway import bodies, metrics, operations
from gateway.http import FOR_ADMINS, Call, respond, with_list
from gateway.openapi import with_query
from language.masking import mask
from memory.handles import usual_handle
from memory.records import ChangePerson, Load, Record
from runtime.pacing import politely
from storage import audit, export, messages, settings

SHOWN_FAILURES = 200
MAX_RECORDS = 10_000


class ExportQuery(Struct, forbid_unknown_fields=True):
    handle: Handle | None = None


class RawLoad(Struct, forbid_unknown_fields=True):
    space: str
    records: Raw


async def _write(request: Call, name: str, arguments: Struct) -> Response[Any]:
    reply = await request.service.writes.one(request.caller, name, arguments, request.idempotency_key)
    return respond(reply.body, reply.seq)


@post("/v1/links", **FOR_ADMINS)
async def link(request: Call, data: Link) -> Response[Person]:
    """Make these handles one person, and merge their facts."""
    return await _write(request, "link", data)


@post("/v1/unlink", **FOR_ADMINS)
async def unlink(request: Call, data: Unlink) -> Response[Person]:
    """Make a handle its own person again. It takes along what it said."""
    return await _write(request, "unlink", data)


@patch("/v1/people/{handle:path}", **FOR_ADMINS)
async def change_person(request: Call, handle: str, data: PersonUpdate) -> Response[Person]:
    """Choose the time zone in which this person's relative dates are read."""
    change = wire.convert({"handle": handle.removeprefix("/"), "zone": data.zone}, ChangePerson)
    return await _write(request, "change_person", change)


@get("/v1/settings", **FOR_ADMINS)
async def read_settings(request: Call) -> SpaceSettings:
    """The space's settings."""
    return (await settings.load(request.space))[request.space.name]


@patch("/v1/settings", **FOR_ADMINS)
async def change_settings(request: Call, data: SettingsUpdate) -> SpaceSettings:
    """Change the space's settings. They hold for the messages that the model has yet to read."""
    if data.instructions is not UNSET:
        await settings.save(request.space, SpaceSettings(mask(data.instructions or "").strip() or None))
    return (await settings.load(request.space))[request.space.name]


@post("/v1/restore", **FOR_ADMINS)
async def restore(request: Call, data: Restore) -> Response[Restored]:
    """Put back what a person's request to forget has hidden."""
    return await _write(request, "restore", data)


@post("/v1/erase", **FOR_ADMINS)
async def erase(request: Call, data: Erasure) -> Response[Erased]:
    """Erase a person, a group or the space."""
    reply = await request.service.writes.erase(request.caller, data, request.idempotency_key)
    return respond(reply.body, reply.seq)


@get("/v1/export", operation_class=with_query(ExportQuery), media_type="application/jsonl", **FOR_ADMINS)
async def export_lines(request: Call) -> Stream:
    """The space, or the person with `handle`, as JSON Lines."""
    handle = request.query(ExportQuery).handle
    lines = export.lines(request.service.database, request.caller.space, handle and usual_handle(handle))
    return Stream(lines, media_type="application/jsonl")


@post("/v1/load", **with_list(Load), **FOR_ADMINS)
async def load(request: Call) -> Response[Loaded]:
    """Load a run of an export's records, in their order."""
    run = wire.decode_clean(await bodies.cleaned(await request.body()), RawLoad)
    async for position, record in politely(enumerate(bodies.split(run.records, MAX_RECORDS, "$.records"))):
        bodies.decode(record, Record, f"$.records[{position}]")
    return await _write(request, "load", run)


@get("/v1/audit", operation_class=with_query(AuditQuery), **FOR_ADMINS)
async def audit_log(request: Call) -> AuditLog:
    """Tool writes, conflicts, links and erasures, newest first."""
    query = request.query(AuditQuery)
    wire.check_time(query.since, "since")
    wire.check_time(query.until, "until")
    return AuditLog(*await audit.read(request.space, query))


@get("/v1/failures", **FOR_ADMINS)
async def failures(request: Call) -> Failures:
    """Up to 200 messages whose receipt is `failed`."""
    failed, more = await messages.failed(request.space, "", SHOWN_FAILURES)
    return Failures([Failure(one.id, one.reason, one.message) for one in failed if one.message], more)


@post("/v1/replay", **FOR_ADMINS)
async def replay(request: Call, data: Replay) -> Replayed:
    """Try failed messages again."""
    return Replayed(await operations.replay(request.service, request.caller.space, data.ids))


@get("/v1/status", **FOR_ADMINS)
async def status(request: Call) -> SpaceStatus:
    """How the pipeline and this space are doing."""
    return await operations.space_status(request.service, request.caller.space)


@get("/metrics", media_type="text/plain", **FOR_ADMINS)
async def prometheus(request: Call) -> str:
    """The status, for Prometheus."""
    service = request.service
    return metrics.render(
        await operations.space_status(service, request.caller.space), len(service.feeds)
    ).decode()


ROUTES = [
    link,
    unlink,
    change_person,
    read_settings,
    change_settings,
    restore,
    erase,
    export_lines,
    load,
    audit_log,
    failures,
    replay,
    status,
    prometheus,
]
