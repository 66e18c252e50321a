"""The probes, which need no token."""

import structlog
from litestar import get
from redis.exceptions import RedisError

from bus.connection import call
from factbus.errors import Unavailable
from gateway import openapi
from gateway.http import Call
from storage.schema import NewerSchema

log = structlog.get_logger()


@get("/healthz")
async def healthz() -> dict[str, str]:
    """The process is alive."""
    return {"status": "alive"}


@get("/readyz", responses={503: openapi.GUARDED["responses"][503]})
async def readyz(request: Call) -> dict[str, str]:
    """Postgres and Redis answer, and the schema is this version's."""
    service = request.service
    try:
        await service.database.check_schema()
        await call(service.redis, "PING")
    except NewerSchema:
        raise
    except (Unavailable, RedisError) as error:
        # The cause can name hosts and users, and this route needs no token.
        log.warning("not_ready", reason=str(error))
        raise Unavailable(
            f"{'Redis' if isinstance(error, RedisError) else 'Postgres'} does not answer"
        ) from None
    if not service.waiters.connected:
        raise Unavailable("Redis does not answer")
    return {"status": "ready"}


ROUTES = [healthz, readyz]
