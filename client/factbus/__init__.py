"""The Python client of Factbus, shared memory for AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from factbus.errors import (
    Busy,
    Conflict,
    FactbusError,
    Forbidden,
    Invalid,
    NotFound,
    TooLarge,
    Unauthorized,
    Unavailable,
)
from factbus.models import Context, Fact, InboxMessage, Message, Place, Receipt, Update
from factbus.operations import AuditQuery

if TYPE_CHECKING:
    from factbus.blocking import Client
    from factbus.cache import Cache
    from factbus.client import AsyncClient

__all__ = [
    "AsyncClient",
    "AuditQuery",
    "Busy",
    "Cache",
    "Client",
    "Conflict",
    "Context",
    "Fact",
    "FactbusError",
    "Forbidden",
    "InboxMessage",
    "Invalid",
    "Message",
    "NotFound",
    "Place",
    "Receipt",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "Update",
]

# Imported on first use, so that programs that need only the models do not load an HTTP library.
_LAZY = {"Client": "blocking", "AsyncClient": "client", "Cache": "cache"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'factbus' has no attribute {name!r}")
    return getattr(import_module(f"factbus.{_LAZY[name]}"), name)
