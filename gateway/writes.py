"""Sending commands to the resolver, and waiting for their committed replies."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

import msgspec
from redis.asyncio import Redis

from bus import admission, keys
from bus.connection import call
from bus.events import Command
from bus.scrub import scrub
from factbus._coalesce import Coalescer
from factbus.errors import ERRORS, FactbusError, Unavailable
from factbus.operations import Erasure
from gateway.waiters import Waiters, reply_name
from memory.audiences import digest
from memory.records import Reply
from runtime.logs import log
from storage.tokens import Caller

WAIT_SECONDS = 25


def command_key(caller: Caller, request_id: str) -> str:
    return digest(caller.space, caller.agent, request_id)


class Writes:
    def __init__(self, redis: Redis, waiters: Waiters) -> None:
        self._redis = redis
        self._waiters = waiters
        self._scrub = Coalescer(partial(scrub, redis))

    async def one(
        self, caller: Caller, name: str, arguments: msgspec.Struct, key: str | None = None
    ) -> Reply:
        """`key` serves as the `request_id` of a call that has no such argument."""
        [reply] = await self.many(caller.space, [self.command(caller, name, arguments, key)])
        return _or_raise(reply)

    async def many(self, space: str, commands: Sequence[Command]) -> list[Reply]:
        return (await self._send(space, commands))[0]

    async def erase(self, caller: Caller, erasure: Erasure, key: str | None) -> Reply:
        """Redis's files are cleaned from here, so that no resolver has to wait for its disk."""
        deadline = time.monotonic() + WAIT_SECONDS
        [reply], entry = await self._send(caller.space, [self.command(caller, "erase", erasure, key)])
        _or_raise(reply)
        # The command itself names whom to erase, and is deleted just after its reply.
        while time.monotonic() < deadline and await self._is_queued(entry):
            await asyncio.sleep(0.01)
        try:
            await asyncio.wait_for(asyncio.shield(self._scrub(caller.space)), deadline - time.monotonic())
        except TimeoutError:
            log.warning("erased_text_on_disk", reason="Redis is still rewriting its append-only file")
        return reply

    async def _is_queued(self, entry: bytes | None) -> bool:
        return bool(entry and await call(self._redis, "XRANGE", keys.COMMANDS, entry, entry))

    async def _send(self, space: str, commands: Sequence[Command]) -> tuple[list[Reply], bytes | None]:
        """The replies, and the id of the last command's entry."""
        names = [reply_name(command.key, command.fingerprint) for command in commands]
        deadline, entry = time.monotonic() + WAIT_SECONDS, None
        with self._waiters.watch(names) as watch:
            while watch.missing:
                if time.monotonic() > deadline:
                    raise Unavailable(
                        "no resolver has answered; the write may yet take effect, so retry with the same `request_id`"
                    )
                # Once its entry is gone, the reply was lost or Redis was wiped. Sending it again is safe.
                if not await self._is_queued(entry):
                    unanswered = (
                        command
                        for command, name in zip(commands, names, strict=True)
                        if name in watch.missing
                    )
                    encoded = [msgspec.json.encode(command) for command in unanswered]
                    entry = await admission.command(self._redis, space, encoded) if encoded else None
                await watch.wait()
        return [watch.heard[name] for name in names], entry

    def command(
        self, caller: Caller, name: str, arguments: msgspec.Struct, key: str | None = None
    ) -> Command:
        request_id = getattr(arguments, "request_id", None) or key or secrets.token_hex(16)
        encoded = msgspec.json.encode(arguments)
        return Command(
            key=command_key(caller, request_id),
            fingerprint=digest(name, encoded.decode()),
            name=name,
            arguments=msgspec.Raw(encoded),
            agent=caller.agent,
            display_name=caller.display_name,
            at=datetime.now(UTC),
            reply_to=self._waiters.gateway,
            place=getattr(arguments, "place", None),
            admin=caller.role == "admin",
        )


def _or_raise(reply: Reply) -> Reply:
    if reply.error:
        raise ERRORS.get(reply.error[0], FactbusError)(reply.error[1])
    return reply
