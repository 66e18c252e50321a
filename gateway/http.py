"""What every route shares: the token check, strict decoding, and the shape of errors."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import structlog
from litestar import MediaType, Request, Response
from litestar.exceptions import HTTPException, InternalServerException
from litestar.handlers import BaseRouteHandler
from litestar.openapi.spec import Operation
from redis import exceptions

from bus.admission import RedisFull
from bus.connection import refusal
from factbus import _wire as wire
from factbus.errors import ERRORS, FactbusError, Invalid, TooLarge, Unavailable
from factbus.models import MAX_BODY, SEQ_HEADER, ErrorReply, Problem, Role
from gateway.auth import ADMINS, AGENTS, bearer
from gateway.openapi import GUARDED
from gateway.service import Service
from runtime.logs import describe
from storage.database import Space
from storage.tokens import Caller

T = TypeVar("T")

log = structlog.get_logger()
_CODES = {error.status: code for code, error in ERRORS.items()}


class Call(Request[Any, Any, Any]):
    caller: Caller
    token: str

    @property
    def service(self) -> Service:
        service: Service = self.app.state.service
        return service

    @property
    def space(self) -> Space:
        return self.service.database.space(self.caller.space)

    @property
    def idempotency_key(self) -> str | None:
        return self.headers.get("idempotency-key")

    async def body(self) -> bytes:
        try:
            return await super().body() or b"{}"
        except InternalServerException:  # Litestar's word for a client that hung up
            raise Invalid("the body was cut short") from None

    async def json(self) -> Any:
        """Decodes straight to the handler's type: strictly, and with errors that name the field."""
        handler = self.route_handler
        if parse := handler.opt.get("parse"):
            return parse(wire.decode(await self.body(), dict[str, Any]))
        return wire.decode(await self.body(), handler.parsed_fn_signature.parameters["data"].annotation)

    def query(self, shape: type[T], **overrides: str) -> T:
        """A misspelt `group` must be an error, not a read from the direct chat."""
        pairs = list(self.query_params.multi_items())
        if len(fields := dict(pairs)) < len(pairs):
            raise Invalid("a query parameter is given twice")
        # Only numbers and switches are read loosely: "null" is no way to leave something out.
        loose = wire.convert(fields := fields | overrides, shape, strict=False)
        numbers = {name: value for name in fields if isinstance(value := getattr(loose, name), int)}
        return wire.convert(fields | numbers, shape)


def allow(roles: tuple[Role, ...]) -> list[Callable[[Any, BaseRouteHandler], Any]]:
    """The guards of a route that needs a token. They run before its body is read."""

    async def guard(call: Call, handler: BaseRouteHandler) -> None:
        call.token = bearer(call.headers.get("authorization", ""))
        call.caller = await call.service.authenticator.authorize(call.token, roles)
        await call.service.fanout.notice(call.caller.start)
        # A place that is put in the URL and ignored would send a private write to the fleet.
        if call.scope["query_string"] and getattr(handler, "operation_class", Operation) is Operation:
            raise Invalid(
                f"this call takes no query parameters, such as `{next(iter(call.query_params), '')}`"
            )

    return [guard]


# The options of a route that needs a token of that role.
FOR_AGENTS: dict[str, Any] = {"guards": allow(AGENTS), "status_code": 200, **GUARDED}
FOR_ADMINS: dict[str, Any] = {"guards": allow(ADMINS), "status_code": 200, **GUARDED}


def with_list(shape: object) -> dict[str, Any]:
    """The options of a route whose body can be a long list, which it reads for itself with `bodies`."""
    return {"request_max_body_size": MAX_BODY, "opt": {"body": shape}}


def respond(
    body: bytes | msgspec.Raw | msgspec.Struct, seq: int | None = None, status: int = 200
) -> Response[Any]:
    content = msgspec.json.encode(body) if isinstance(body, msgspec.Struct) else bytes(body)
    headers = None if seq is None else {SEQ_HEADER: str(seq)}
    return Response(content, status_code=status, headers=headers, media_type=MediaType.JSON)


def as_ours(error: Exception) -> FactbusError:
    if isinstance(error, FactbusError):
        return error
    if isinstance(error, exceptions.OutOfMemoryError):
        return RedisFull()
    if isinstance(error, exceptions.RedisError):
        return refusal(error) or Unavailable(f"Redis is unavailable: {error}")
    log.error("request_failed", **describe(error))
    return FactbusError("the gateway failed; its log says where")


def refuse(request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    if isinstance(error, HTTPException) and error.status_code == TooLarge.status:
        error = TooLarge(
            f"the body is larger than {request.route_handler.resolve_request_max_body_size()} bytes"
        )
    if isinstance(error, HTTPException) and error.status_code < 500:
        status, headers = error.status_code, error.headers or {}
        problem = Problem(_CODES.get(status, Invalid.code), error.detail)
    else:
        ours = as_ours(error)
        status, problem = ours.status, Problem(ours.code, str(ours))
        headers = {
            401: {"WWW-Authenticate": "Bearer"},
            429: {"Retry-After": "1"},
            503: {"Retry-After": "1"},
        }.get(status, {})
    return Response(ErrorReply(problem), status_code=status, headers=headers, media_type=MediaType.JSON)
