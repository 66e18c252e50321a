"""The probes, which need no token."""

from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from litestar import get
from redis.exceptions import RedisError, ResponseError

from bus import health
from bus.admission import RedisFull
from factbus.errors import Unavailable
from gateway import openapi
from gateway.http import Call
from runtime.refusals import Refused
from storage.schema import NewerSchema

log = structlog.get_logger()


@get("/healthz")
async def healthz() -> dict[str, str]:
    """The process is alive."""
    return {"status": "alive"}


@get("/readyz", responses={503: openapi.GUARDED["responses"][503]})
async def readyz(request: Call) -> dict[str, str]:
    """Postgres and Redis would take a write, and the schema is this version's."""
    service = request.service
    with _blaming("Postgres"):
        await service.database.check_schema()
        read_only = await service.database.is_read_only()
    if read_only:
        raise Unavailable("Postgres is read-only")
    with _blaming("Redis"):
        await health.check(service.redis, health.NEEDED)
    if not service.waiters.connected:
        raise Unavailable("Redis does not answer")
    return {"status": "ready"}


@contextmanager
def _blaming(server: str) -> Iterator[None]:
    try:
        yield
    except NewerSchema:
        raise
    except RedisFull:
        raise Unavailable("Redis is at its maxmemory") from None
    except (Unavailable, RedisError) as error:
        # The cause can name hosts and users, and this route needs no token.
        log.warning("not_ready", reason=str(error))
        refuses = isinstance(error, Refused | ResponseError)
        raise Unavailable(f"{server} {'refuses work' if refuses else 'does not answer'}") from None


ROUTES = [healthz, readyz]
