"""JSON Lines of messages, as the HTTP API takes them."""

from collections.abc import Iterator
from typing import Any

from channels.exports.chats import Import, Numbering
from channels.exports.files import File
from channels.payloads import check_times
from factbus import _wire as wire
from factbus.errors import FactbusError, Invalid
from factbus.models import Message


def first_keys(start: str) -> set[str]:
    """The keys of the first line, if that is a whole JSON object."""
    try:
        return set(
            wire.decode(start.lstrip().replace("\r", "\n").partition("\n")[0].encode(), dict[str, Any])
        )
    except FactbusError:
        return set()


def read(file: File, job: Import) -> Iterator[Message]:
    if job.person or job.group:
        raise Invalid("each line names its own place, so --person and --group do not apply")
    numbering = Numbering()
    for number, line in file.lines():
        try:
            message = check_times(wire.decode(line.encode(), Message))
        except FactbusError as error:
            raise Invalid(f"line {number} is not a message: {error}") from None
        if message.id is None:
            message.id = numbering.next(message.at, f"{message.sender} {message.role} {message.text}")
        yield message
