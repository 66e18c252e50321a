"""Publishing messages, and reading their receipts."""

from litestar import Response, get, post
from litestar.openapi import ResponseSpec
from msgspec import Struct

from factbus.errors import NotFound
from factbus.models import (
    MAX_BATCH,
    Message,
    Receipt,
    Receipts,
)
from gateway import bodies
from gateway.auth import ANYONE, check_own_messages
from gateway.http import Call, allow, respond, with_list
from gateway.openapi import GUARDED, with_query
from memory.messages import StoredMessage, receipt_id
from runtime.pacing import politely
from storage import messages


class PublishQuery(Struct, forbid_unknown_fields=True):
    wait: bool = False


@post(
    "/v1/messages",
    guards=allow(ANYONE),
    status_code=202,
    **with_list(Message | list[Message]),
    operation_class=with_query(PublishQuery),
    security=GUARDED["security"],
    responses=GUARDED["responses"]
    | {200: ResponseSpec(Receipts, generate_examples=False, description="Settled")},
)
async def publish(request: Call) -> Response[Receipts]:
    """Publish a message, or a list of up to 1,000. With `wait`, answer once all are searchable."""
    said, wait = await _messages(await request.body()), request.query(PublishQuery).wait
    caller, intake = request.caller, request.service.intake
    taken: set[str] = set()
    if caller.place:
        # The message that a deletion names may still be on its way, and must be stored before it can be checked.
        if deleted := [receipt_id(caller.space, one, "") for one in said if one.deleted and one.group]:
            await intake.wait_for_earlier(caller.space, deleted)
        taken = await check_own_messages(request.space, caller, said)
    ids = await intake.accept(caller.space, caller.agent, said, request.idempotency_key, taken)
    if not wait:
        return respond(Receipts([Receipt(receipt, "pending") for receipt in ids]), status=202)
    receipts, seq = await intake.settled(caller.space, ids)
    return respond(Receipts(receipts), seq, 202 if seq is None else 200)


async def _messages(body: bytes) -> list[Message]:
    body = await bodies.cleaned(body)
    if not body.lstrip().startswith(b"["):
        return [bodies.decode(body, Message)]
    items = enumerate(bodies.split(body, MAX_BATCH))
    return [bodies.decode(item, Message, f"$[{position}]") async for position, item in politely(items)]


@get("/v1/receipts/{id:str}", guards=allow(ANYONE), **GUARDED)
async def receipt(request: Call, id: str) -> Receipt:
    """What became of a message."""
    caller = request.caller
    found = (await request.service.intake.receipts(caller.space, [id])).get(id) if id.isalnum() else None
    if found and caller.place:
        # Ids can be worked out from a place and a message's id, so they prove nothing.
        stored = (await messages.load(request.space, [id], StoredMessage)).get(id)
        found = None if stored and stored.message and stored.message.place != caller.place else found
    if found is None:
        raise NotFound("there is no such receipt")
    return found


ROUTES = [publish, receipt]
