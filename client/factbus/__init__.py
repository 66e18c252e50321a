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
from factbus.models import (
    Context,
    Fact,
    FactPage,
    InboxMessage,
    Message,
    Place,
    Profile,
    Receipt,
    Turn,
    Update,
    When,
)
from factbus.operations import (
    AuditEntry,
    AuditQuery,
    Backfill,
    Erased,
    Loaded,
    Person,
    SpaceSettings,
    SpaceStatus,
    StageStatus,
    Usage,
)
from factbus.tools import Answer, Remembered, Triple

if TYPE_CHECKING:
    from factbus._blocking import BlockingSubscription, Client
    from factbus._cache import Cache
    from factbus._client import AsyncClient
    from factbus._subscription import Subscription

__version__ = "0.2.0"
__all__ = [
    "Answer",
    "AsyncClient",
    "AuditEntry",
    "AuditQuery",
    "Backfill",
    "BlockingSubscription",
    "Busy",
    "Cache",
    "Client",
    "Conflict",
    "Context",
    "Erased",
    "Fact",
    "FactPage",
    "FactbusError",
    "Forbidden",
    "InboxMessage",
    "Invalid",
    "Loaded",
    "Message",
    "NotFound",
    "Person",
    "Place",
    "Profile",
    "Receipt",
    "Remembered",
    "SpaceSettings",
    "SpaceStatus",
    "StageStatus",
    "Subscription",
    "TooLarge",
    "Triple",
    "Turn",
    "Unauthorized",
    "Unavailable",
    "Update",
    "Usage",
    "When",
]

# Imported on first use, so that programs that need only the models do not load an HTTP library.
_LAZY = {
    "AsyncClient": "_client",
    "BlockingSubscription": "_blocking",
    "Cache": "_cache",
    "Client": "_blocking",
    "Subscription": "_subscription",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'factbus' has no attribute {name!r}")
    return getattr(import_module(f"factbus.{_LAZY[name]}"), name)
