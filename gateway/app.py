"""The ASGI application and its server."""

import socket

import structlog
import uvicorn
from litestar import Litestar, get
from litestar.datastructures import State
from redis.exceptions import RedisError

from bus.connection import call
from factbus.errors import Conflict, Unavailable
from factbus.models import MAX_BODY
from gateway import admin, hooks, mcp, openapi, routes
from gateway.console import routes as console
from gateway.http import Call, refuse
from gateway.service import Service
from memory.settings import Settings
from storage import changes

log = structlog.get_logger()


@get("/healthz")
async def healthz() -> dict[str, str]:
    """The process is alive."""
    return {"status": "alive"}


@get("/readyz", responses={503: openapi.GUARDED["responses"][503]})
async def readyz(request: Call) -> dict[str, str]:
    """Postgres and Redis answer."""
    service = request.service
    try:
        await changes.newest(service.database, [])
        await call(service.redis, "PING")
    except (Unavailable, RedisError) as error:
        # The cause can name hosts and users, and this route needs no token.
        log.warning("not_ready", reason=str(error))
        raise Unavailable(
            f"{'Redis' if isinstance(error, RedisError) else 'Postgres'} does not answer"
        ) from None
    if not service.signals.connected:
        raise Unavailable("Redis does not answer")
    return {"status": "ready"}


def create_app(service: Service) -> Litestar:
    return Litestar(
        [healthz, readyz, *routes.ROUTES, *admin.ROUTES, *console.ROUTES, *mcp.ROUTES, hooks.ROUTER],
        lifespan=[service.running()],
        state=State({"service": service}),
        request_class=Call,
        request_max_body_size=MAX_BODY,
        exception_handlers={Exception: refuse, 500: refuse},
        openapi_config=openapi.CONFIG,
        logging_config=None,
    )


class _Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        super().__init__(
            uvicorn.Config(
                create_app(service),
                access_log=False,
                log_level="warning",
                proxy_headers=False,
                server_header=False,
                ws="none",
                timeout_keep_alive=75,
                timeout_graceful_shutdown=5,
            )
        )
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Feeds never end by themselves.
        for feed in self._service.feeds:
            feed.close()
        await super().shutdown(sockets)


async def serve(settings: Settings) -> None:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise Conflict(f"cannot listen on {settings.host}:{settings.port}: {error.strerror}") from None
    log.info("serving", host=settings.host, port=listener.getsockname()[1], extractor=settings.extractor)
    await _Server(Service(settings)).serve([listener])
