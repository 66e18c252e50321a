"""Errors, one class per code of the HTTP API."""

from typing import ClassVar


class FactbusError(Exception):
    """The root of every error that Factbus raises."""

    code: ClassVar[str] = "internal"
    status: ClassVar[int] = 500


class Invalid(FactbusError):
    """The input breaks a rule; the message names the field."""

    code, status = "invalid", 400


class Unauthorized(FactbusError):
    """The token is missing, unknown or revoked."""

    code, status = "unauthorized", 401


class Forbidden(FactbusError):
    """The token's role or place does not allow this."""

    code, status = "forbidden", 403


class NotFound(FactbusError):
    """There is no such thing, or the caller may not see it."""

    code, status = "not_found", 404


class Conflict(FactbusError):
    """What is stored is not what the write expected."""

    code, status = "conflict", 409


class TooLarge(FactbusError):
    """The input is past a limit of size or nesting."""

    code, status = "too_large", 413


class Busy(FactbusError):
    """The space's backlog is full; try again later."""

    code, status = "busy", 429


class Unavailable(FactbusError):
    """Something that the work needs is down; the same work can succeed later."""

    code, status = "unavailable", 503


ERRORS: dict[str, type[FactbusError]] = {error.code: error for error in FactbusError.__subclasses__()}
