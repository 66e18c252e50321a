"""Running commands: each one's effect and reply commit together, once."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import msgspec

from bus.events import Command
from factbus import _wire as wire
from factbus.errors import Conflict, FactbusError, Unavailable
from factbus.models import Placed
from factbus.operations import Erasure, Link, Restore, Unlink
from factbus.tools import Forget, Know, Remember, Send
from memory.audiences import origin_keys
from memory.handles import usual_place
from memory.messages import is_erased
from memory.records import Audited, ChangePerson, Correct, Load, Reply
from storage import audit, replies, watermarks
from workers.resolver import borrowing, forgetting, hiding, inbox, loading, persons, writes
from workers.resolver.call import Call
from workers.resolver.clock import correct_fast_clock
from workers.resolver.unit_of_work import UnitOfWork

HANDLERS: dict[str, tuple[type[msgspec.Struct], Callable[[Call, Any], Awaitable[msgspec.Struct]]]] = {
    "remember": (Remember, writes.remember),
    "know": (Know, writes.know),
    "correct": (Correct, writes.correct),
    "forget": (Forget, forgetting.forget),
    "send": (Send, inbox.send),
    "link": (Link, persons.link),
    "unlink": (Unlink, persons.unlink),
    "change_person": (ChangePerson, persons.change),
    "restore": (Restore, hiding.restore),
    "erase": (Erasure, persons.erase),
    "load": (Load, loading.load),
}

Request = tuple[Command, msgspec.Struct]


def arguments_of(command: Command) -> msgspec.Struct:
    arguments = wire.decode(bytes(command.arguments), HANDLERS[command.name][0])
    if command.place and isinstance(arguments, Placed):
        command.place = usual_place(command.place)
        arguments.channel, arguments.sender = command.place.channel, command.place.sender
    return arguments


async def run(work: UnitOfWork, requests: Sequence[Request]) -> list[Reply]:
    """An erasure must come alone, since it has to find everything before it in the tables."""
    await correct_fast_clock(work)
    transaction, places = work.transaction, [command.place for command, _ in requests]
    known = await replies.load(transaction, [command.key for command, _ in requests])
    marks = await watermarks.load(transaction, {key for place in places for key in origin_keys(place)})
    await work.meet(places)
    plain = (arguments for _, arguments in requests if isinstance(arguments, Remember | Know))
    await work.fetch(slot for write in plain for slot in writes.slots_of(work, write))

    made: list[Reply] = []
    audited: list[Audited] = []
    for command, arguments in requests:
        if command.key in known:
            continue
        reply, call = Reply(command.key, command.fingerprint, 0), Call(work, command)
        # A handler raises one of our errors only before it has changed anything.
        try:
            if command.name != "erase" and is_erased(command.place, command.at, marks):
                raise Conflict("the write was sent before an erasure that covers it")
            reply.body = msgspec.Raw(msgspec.json.encode(await HANDLERS[command.name][1](call, arguments)))
            reply.erasure_keys, reply.erased = list({*call.erasure_keys, *call.named}), call.erased
            audited += call.audited
        except Unavailable:
            raise
        except FactbusError as error:
            reply.error = error.code, str(error)
        known[command.key] = reply
        made.append(reply)
    await borrowing.take_back(work)
    await work.flush()
    for reply in made:
        reply.seq = work.log.seq
    if made:
        await replies.add(transaction, made)
    if audited:
        await audit.add(transaction, audited)
    return [_answer(command, known[command.key]) for command, _ in requests]


def _answer(command: Command, reply: Reply) -> Reply:
    if reply.fingerprint == command.fingerprint:
        return reply
    # An erased reply has no fingerprint, and its own error.
    reused = Conflict.code, "this `request_id` was used for another write"
    return Reply(
        reply.key, command.fingerprint, reply.seq, error=reused if reply.fingerprint else reply.error
    )
