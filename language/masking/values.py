"""Masks JSON values. A program depends on getting back what it stored, so a doubtful one is left alone."""

from typing import Any

from language.masking.cards import cards, names_card
from language.masking.looks import MASK, Look, look
from language.masking.names import PASSWORD, Name, secret_name
from language.masking.phrases import words_in
from language.masking.shapes import issued_keys, web_secrets
from language.masking.text import hidden, mask
from language.masking.vocabulary import WORDS

_LONGEST_NAME = 256


def mask_value(value: Any, key: str | None = None, within: str | None = None) -> Any:
    """The value with its secrets replaced. `key` names it, and `within` names what holds that key."""
    key = (key or "")[-_LONGEST_NAME:]
    if isinstance(value, dict):
        return _mask_object(value, key)
    if isinstance(value, list):
        return [mask_value(item, key, within) for item in value]
    if isinstance(value, bool) or not isinstance(value, str | int):
        return value
    name = _name(key, within)
    if isinstance(value, int):
        is_card = value > 10**12 and names_card(key) and any(cards(str(value), key))
        return MASK if is_card or (name and name.fits(str(value))) else value
    if name and name.fits(value) and not _is_prose(value):
        return MASK
    if key.lower() in WORDS["login"] and (pair := mask(f"login: {value}")).startswith("login: "):
        return pair.removeprefix("login: ")
    if name == PASSWORD and " " in value:
        odd = [word for word in words_in(value, 0, _LONGEST_NAME) if look(word.text) >= Look.ODD]
        value = hidden(value, ((word.start, word.end) for word in odd))
    return mask(value, key)


def is_secret(name: str) -> bool:
    """Whether a name holds what can only be a secret, such as a key with its issuer's prefix."""
    return any(issued_keys(name)) or any(web_secrets(name))


def _name(key: str, within: str | None) -> Name | None:
    name = secret_name(key)
    if name is None and within and secret_name(within := within[-_LONGEST_NAME:]):
        name = secret_name(f"{within} {key}")
    # Programs keep all sorts of generated ids under names such as `key`.
    return name if name and name.needs < Look.GENERATED else None


def _is_prose(value: str) -> bool:
    return len(value) > _LONGEST_NAME and " " in value[:_LONGEST_NAME]


def _mask_object(value: dict[str, Any], within: str) -> dict[str, Any]:
    label = value.get("name", value.get("key"))  # as in {"name": "DB_PASSWORD", "value": …}
    masked: dict[str, Any] = {}
    for name, item in value.items():
        new_name = mask(name) if is_secret(name) else name
        if new_name in masked:  # two secrets as names must not become one entry
            new_name += f" {len(masked) + 1}"
        masked[new_name] = mask_value(
            item, label if name == "value" and isinstance(label, str) else name, within
        )
    return masked
