"""Keeps secrets out of what agents write, and tells them when it has."""

import msgspec

from factbus.errors import Invalid
from factbus.tools import MAX_NAME
from language.masking import MASK, is_secret, mask_value
from runtime.pacing import aside_if_long
from runtime.pages import json_size

# Rewriting one of these could make two names one, so a write with a secret in it is refused.
_NAMES = ("category", "key", "subject", "predicate", "display_name")
_VALUES = ("value", "message", "object", "source", "profile")
_SHORT_VALUES = ("object", "source")


async def mask_write(
    write: msgspec.Struct, category: str | None = None, key: str | None = None
) -> str | None:
    """Masks the write's values, and returns the reply's warning if any changed.

    `category` and `key` are those of the fact, for a write that names it by its id.
    """
    return await aside_if_long(json_size(write), lambda: _mask(write, category, key))


def _mask(write: msgspec.Struct, category: str | None, key: str | None) -> str | None:
    for field in _NAMES:
        if is_secret(getattr(write, field, None) or ""):
            raise Invalid(
                f"`{field}` holds a secret, such as an API key, and none is stored: use another name"
            )
    category = category or getattr(write, "category", None) or getattr(write, "subject", None)
    key = key or getattr(write, "key", None) or getattr(write, "predicate", None)
    changed = []
    for field in _VALUES:
        if (value := getattr(write, field, msgspec.UNSET)) is msgspec.UNSET:
            continue
        masked = mask_value(value) if field == "source" else mask_value(value, key, category)
        if masked != value:
            setattr(write, field, masked[:MAX_NAME] if field in _SHORT_VALUES else masked)
            changed.append(f"`{field}`")
    return f"a secret in {' and '.join(changed)} was replaced with {MASK}" if changed else None


def with_warning(body: msgspec.Raw, warning: str | None) -> msgspec.Raw:
    """The resolver's reply with the warning added. A retry is masked afresh, and so is warned alike."""
    if warning is None:
        return body
    fields = msgspec.json.decode(body)
    fields["warning"] = "; ".join(filter(None, (fields.get("warning"), warning)))
    return msgspec.Raw(msgspec.json.encode(fields))
