"""The Redis client, set up in one place."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis

from factbus.errors import Invalid
from runtime.refusals import Refused, refused

BLOCK_MS = 5000

_PASSING = (exceptions.OutOfMemoryError, exceptions.ReadOnlyError, exceptions.ClusterDownError)
# A full disk, a slow script, a failover, or streams that were wiped and are about to be made again.
_PASSING_TEXT = re.compile(
    r"^(MISCONF|BUSY|NOREPLICAS|MASTERDOWN|NOGROUP|UNBLOCKED) |no such key|requires the key to exist"
)

RawEntry = tuple[bytes, dict[bytes, bytes]]


class _Client(Redis):
    async def execute_command(self, *command: Any, **options: Any) -> Any:
        """With one timer and no retry. The library's own starts a task for each send, at twice the cost."""
        pool = self.connection_pool
        try:
            async with asyncio.timeout(BLOCK_MS / 1000 + 3):
                connection = await pool.get_connection()  # type: ignore[no-untyped-call]
                try:
                    await connection.send_command(*command)
                    return await self.parse_response(connection, command[0], **options)
                finally:
                    await pool.release(connection)
        except TimeoutError:
            raise exceptions.TimeoutError("Redis did not answer in time") from None


def plain_url(url: str) -> str:
    """Without the options that would change the shape of every reply, since they override keyword arguments."""
    fixed = ("protocol", "legacy_responses", "decode_responses")
    query = urlencode([pair for pair in parse_qsl(urlsplit(url).query) if pair[0] not in fixed])
    return f"{url.partition('?')[0]}?{query}"


def connect(url: str, connections: int = 16) -> Redis:
    try:
        pool = BlockingConnectionPool.from_url(
            plain_url(url),
            protocol=2,
            max_connections=connections,
            timeout=None,
            socket_timeout=None,
            socket_connect_timeout=3,
            socket_keepalive=True,
        )
    except ValueError:
        raise Invalid("REDIS_URL must start with redis://, rediss:// or unix://") from None
    return _Client.from_pool(pool)


def channel(redis: Redis, name: str) -> str:
    """Unlike keys, channels are shared by all of a server's numbered databases."""
    return f"{name}@{redis.connection_pool.connection_kwargs.get('db', 0)}"


async def call(redis: Redis, *command: Any) -> Any:
    """One command, without the client's vague union of reply types."""
    return await redis.execute_command(*command)  # type: ignore[no-untyped-call]


async def run(
    redis: Redis, script: str, keys: Sequence[str], arguments: Sequence[Any], *, even_if_full: bool = True
) -> Any:
    """Redis caches a script by its text, and sending the text outlives a restart or failover.

    Only new work is refused at `maxmemory`: workers must go on, since that is what frees the memory.
    """
    first_line = "#!lua flags=allow-oom\n" if even_if_full else "#!lua\n"
    return await call(redis, "EVAL", first_line + script, len(keys), *keys, *arguments)


async def force(redis: Redis, *command: Any) -> Any:
    """One command that a worker needs even while Redis is at its `maxmemory`."""
    return await run(redis, "return redis.call(unpack(ARGV))", [], command)


def refusal(error: Exception) -> Refused | None:
    """The error as a refusal, which is logged, if it is one that waiting will not cure."""
    if isinstance(error, Refused):
        return error
    text = str(error)
    if isinstance(error, _PASSING) or _PASSING_TEXT.search(text):
        return None
    if isinstance(error, exceptions.ResponseError):
        # The rest can quote the command's arguments, or differ from one script to the next.
        return refused(f"Redis refuses a command: {re.split(', with args| script: ', text)[0]}")
    return None


async def durability_warnings(redis: Redis) -> list[str]:
    """What, in this server's set-up, could lose an accepted message."""
    info = await redis.info()
    warnings = []
    if info.get("maxmemory_policy", "noeviction") != "noeviction":
        warnings.append("Redis may evict accepted messages: set maxmemory-policy to noeviction")
    if not info.get("aof_enabled"):
        return [*warnings, "Redis does not persist accepted messages: set appendonly to yes"]
    try:
        if (await redis.config_get("appendfsync")).get("appendfsync") != "always":
            warnings.append(
                "a power cut can lose the last second of messages: set Redis's appendfsync to always"
            )
    except exceptions.ResponseError:
        pass  # managed hosts refuse CONFIG
    return warnings
