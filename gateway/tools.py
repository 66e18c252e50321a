"""Runs the tools, for every interface that offers them."""

from typing import Any

import msgspec
from msgspec import Struct

from factbus import _wire as wire
from factbus.errors import Invalid
from factbus.models import SPEAKER, Context, ContextRequest, Fact, Placed, normalise
from factbus.tools import (
    TOOLS,
    Ask,
    Found,
    History,
    Inbox,
    InboxMessages,
    Know,
    Recall,
    Remember,
    Search,
    Write,
)
from gateway import graph, lookups
from gateway.auth import inbox_chats, place_for
from gateway.service import Service
from gateway.write_masking import mask_write, with_warning
from runtime.pages import first_page
from storage import inbox
from storage.tokens import Caller


def parse(name: str, fields: dict[str, Any]) -> Placed:
    """Optional arguments may also come nested in `options`."""
    options = fields.pop("options", None) or {}
    if not isinstance(options, dict):
        raise Invalid("`options` must be an object")
    for option, value in options.items():
        field = "unread_only" if option == "unreadOnly" else option
        if fields.setdefault(field, value) != value:
            raise Invalid(f"`{field}` is given twice, with different values")
    return wire.convert(fields, TOOLS[name].arguments)


async def call(service: Service, caller: Caller, name: str, arguments: Placed) -> tuple[bytes, int]:
    """The tool's reply as JSON, and the `seq` that it stands at."""
    prepare(caller, arguments)
    if isinstance(arguments, Write):
        warning = await mask_write(arguments)
        reply = await service.writes.one(caller, name, arguments)
        return bytes(with_warning(reply.body, warning)), reply.seq
    answer, read, seq = await _read(service, caller, arguments)
    service.access_log.add(caller.space, (fact.slot for fact in read))
    return msgspec.json.encode(answer), seq


async def context(service: Service, caller: Caller, request: ContextRequest) -> Context:
    viewpoint = await service.viewpoints.of(caller, place_for(caller, request.place))
    found = await service.searcher.context(caller, viewpoint, request)
    service.access_log.add(caller.space, (fact.slot for fact in found.facts))
    return found


def prepare(caller: Caller, arguments: Placed) -> None:
    """Settle the call's place, and hold its values to their limits."""
    if place := place_for(caller, arguments.place, shared=getattr(arguments, "shared", False)):
        arguments.channel, arguments.sender, arguments.group = place.channel, place.sender, place.group
    _check_whose(arguments)
    for field in ("value", "message"):
        if hasattr(arguments, field):
            wire.check_value(getattr(arguments, field), field)


def _check_whose(arguments: Placed) -> None:
    """With no place, a fact about "the user" would be shown to every user as their own."""
    if isinstance(arguments, Remember | Know) and not (arguments.place or arguments.shared):
        about = arguments.category if isinstance(arguments, Remember) else arguments.subject
        if normalise(about).replace("’", "'").partition("'s ")[0] == SPEAKER:
            raise Invalid(
                "`user` means the person speaking, and this call has no place: give `channel` and `sender`, "
                "or use a token that is bound to a place, or set `shared` to show this fact to everyone"
            )


async def _read(service: Service, caller: Caller, arguments: Placed) -> tuple[Struct, list[Fact], int]:
    """The answer, the facts that count as read, and the `seq`."""
    space = service.database.space(caller.space)
    if isinstance(arguments, Inbox):
        chats = await inbox_chats(space, caller)
        if arguments.ack:
            await inbox.mark_read(space, caller.agent, chats, arguments.ack)
        messages = await inbox.read(space, caller.agent, chats, arguments.unread_only, arguments.limit)
        return InboxMessages(*messages), [], caller.seq
    viewpoint = await service.viewpoints.of(caller, arguments.place)
    match arguments:
        case Recall():
            recalled, seq = await lookups.recall(space, viewpoint, arguments)
            return recalled, recalled.members or ([recalled.fact] if recalled.fact else []), seq
        case Search():
            found = await service.searcher.search(caller, viewpoint, arguments)
            best, more = first_page(found.facts)
            return Found(best, more), best, caller.seq
        case History():
            return await lookups.history(space, viewpoint, arguments), [], caller.seq
    assert isinstance(arguments, Ask)
    return *await graph.ask(space, viewpoint, arguments), caller.seq
