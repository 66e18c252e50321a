"""What every message goes through before it is stored or sent on."""

from datetime import datetime

from factbus._wire import check_time
from factbus.errors import TooLarge
from factbus.models import MAX_TEXT, Message
from language.masking import mask
from memory.messages import Times, stamp


def admit(message: Message, accepted: datetime) -> Times:
    """Hold the message to its limits, mask its secrets and fix its time."""
    if message.text and len(message.text) > MAX_TEXT:
        raise TooLarge(f"`text` is longer than {MAX_TEXT} characters")
    check_time(message.at, "at")
    check_time(message.edited_at, "edited_at")
    message.text = None if message.deleted else mask(message.text or "")
    return stamp(message, accepted)
