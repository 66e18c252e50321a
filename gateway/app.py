"""The ASGI application and its server."""

import socket
import sys

import structlog
import uvicorn
from litestar import Litestar
from litestar.datastructures import State
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from factbus.errors import Conflict
from gateway import openapi
from gateway.bodies import MAX_ITEM
from gateway.console import routes as console
from gateway.http import Call, refuse
from gateway.routes import admin, facts, health, hooks, mcp, messages, profile, tools
from gateway.service import Service
from runtime.settings import Settings

MAX_HEADERS = 2**18

log = structlog.get_logger()


def create_app(service: Service) -> Litestar:
    modules = health, messages, tools, facts, profile, admin, console, mcp
    return Litestar(
        [*(route for module in modules for route in module.ROUTES), hooks.ROUTER],
        lifespan=[service.running()],
        state=State({"service": service}),
        request_class=Call,
        request_max_body_size=MAX_ITEM,
        exception_handlers={Exception: refuse, 500: refuse},
        openapi_config=openapi.CONFIG,
        logging_config=None,
    )


class _Protocol(HttpToolsProtocol):
    """uvicorn's, which would take headers of any size, from anyone."""

    _head_bytes: int | None = None  # counted only while headers are being read

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None and not self.transport.is_closing():
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEADERS:
                self.send_400_response("The headers are too large.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = 0

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()


class _Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        super().__init__(
            uvicorn.Config(
                create_app(service),
                http=_Protocol,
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
    # While a thread masks a long text, the loop waits this long for Python's lock after each system call.
    sys.setswitchinterval(0.001)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise Conflict(f"cannot listen on {settings.host}:{settings.port}: {error.strerror}") from None
    log.info("serving", host=settings.host, port=listener.getsockname()[1], extractor=settings.extractor)
    await _Server(Service(settings)).serve([listener])
