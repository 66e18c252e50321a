"""The resolve stage: claims and commands become facts in Postgres."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import msgspec
import structlog
from redis.asyncio import Redis

from bus import keys
from bus.connection import call
from bus.entries import Entry, Forward
from bus.events import Command, Outcome
from bus.purge import purge
from bus.stage import Stage
from factbus.errors import FactbusError
from memory.audiences import chat_key
from memory.messages import StoredMessage, replaces
from memory.records import Reply
from runtime.logs import trace
from storage.database import Database
from workers.resolver import commands
from workers.resolver.commands import Request
from workers.resolver.settle import settle
from workers.resolver.unit_of_work import UnitOfWork, unit_of_work

SPACES_AT_ONCE = 3

log = structlog.get_logger()


class ResolveClaims(Stage[Outcome]):
    stream = keys.CLAIMS
    concurrency = SPACES_AT_ONCE
    _decode = msgspec.json.Decoder(Outcome).decode

    def __init__(self, database: Database, redis: Redis) -> None:
        self._database = database
        self._redis = redis

    def decode(self, entry: Entry) -> Outcome:
        return self._decode(entry.data)

    async def handle(self, space: str, events: Sequence[Outcome]) -> list[Forward | None]:
        async with unit_of_work(self._database, self._redis, space) as work:
            settled = await settle(work, events)
        spent = [outcome.lock for outcome in events if outcome.lock]
        # The filter keeps a chat's last question without knowing whether it was erased.
        erased = (o.candidate for o in events if o.candidate and settled[o.receipt].message is None)
        spent += [keys.turn(space, chat_key(candidate.message.place)) for candidate in erased]
        if spent:
            await call(self._redis, "DEL", *spent)
        trace("settled", space, ((receipt.status, receipt.id) for receipt in settled.values()))
        return [_to_model(outcome, settled[outcome.receipt]) for outcome in events]

    async def give_up(self, space: str, event: Outcome, reason: str) -> None:
        if event.candidate:
            await self.handle(space, [event.candidate.outcome("failed", reason)])


def _to_model(outcome: Outcome, stored: StoredMessage) -> Forward | None:
    """A pending message goes on, unless it was erased or this copy has been read before."""
    candidate = outcome.candidate
    if outcome.status == "pending" and candidate and replaces(candidate.message, stored, candidate.times):
        return Forward(keys.CANDIDATES, candidate)
    return None


class ResolveCommands(Stage[Request]):
    stream = keys.COMMANDS
    concurrency = SPACES_AT_ONCE

    def __init__(self, database: Database, redis: Redis) -> None:
        self._database = database
        self._redis = redis

    def decode(self, entry: Entry) -> Request:
        command = msgspec.json.decode(entry.data, type=Command)
        return command, commands.arguments_of(command)

    async def handle(self, space: str, events: Sequence[Request]) -> None:
        for _, group in groupby(events, lambda request: request[0].name == "erase" and request[0].key):
            await self._run(space, list(group))

    async def _run(self, space: str, requests: list[Request]) -> None:
        asked = [command for command, _ in requests]
        async with self._database.write(space) as transaction:
            replies = await commands.run(work := UnitOfWork(transaction), requests)
        # A write is done once committed, but an erasure only once Redis is clean too.
        if not (erased := replies[0].erased):
            await self._reply(asked, replies)
        await work.relay(self._redis)
        if erased:
            await purge(self._redis, space, erased, replies[0].seq)
            await self._reply(asked, replies)
        log.info("commands_run", space=space, commands=len(requests), seq=work.log.seq)

    async def give_up(self, space: str, event: Request, reason: str) -> None:
        command = event[0]
        failure = (FactbusError.code, f"the write failed and is in the dead letters: {reason}")
        await self._reply([command], [Reply(command.key, command.fingerprint, 0, error=failure)])

    async def _reply(self, asked: Sequence[Command], replies: Sequence[Reply]) -> None:
        by_gateway = defaultdict(list)
        for command, reply in zip(asked, replies, strict=True):
            by_gateway[command.reply_to].append(reply)
        for gateway, theirs in by_gateway.items():
            await call(self._redis, "PUBLISH", keys.replies(gateway), msgspec.json.encode(theirs))
