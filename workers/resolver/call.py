"""One command, while it runs."""

from datetime import datetime
from typing import Any

from bus.events import Command
from factbus.operations import AuditEntry
from memory.audiences import digest, origin_keys
from memory.records import Audited
from workers.resolver.unit_of_work import UnitOfWork


class Call:
    def __init__(self, work: UnitOfWork, command: Command) -> None:
        self.work = work
        self.command = command
        # Erasing any of `erasure_keys` removes this call's audit entry and reply. `named` removes only the reply.
        self.erasure_keys = origin_keys(command.place)[1:]
        self.named: list[str] = []
        self.audited: list[Audited] = []
        self.erased: dict[str, datetime] = {}

    def new_id(self, purpose: str) -> str:
        """Unique even when a `request_id` is used again after its reply has been trimmed."""
        return digest(self.command.key, str(self.command.at.timestamp()), purpose)

    def audit(self, action: str, **fields: Any) -> None:
        entry = AuditEntry(at=self.work.transaction.now(), action=action, agent=self.command.agent, **fields)
        self.audited.append(Audited(self.new_id(action), entry, self.erasure_keys))
