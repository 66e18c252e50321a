"""Settings, from the environment."""

import math
import os
from typing import Any

from factbus.errors import Invalid
from factbus.local import read_local
from memory.settings import Settings

OPENROUTER = "https://openrouter.ai/api/v1"

# Each of these is read from FACTBUS_ and its name in capitals.
_TEXTS: tuple[str, ...] = ("host", "model", "embedder", "embedder_url", "embedder_key")
_TEXTS += ("hooks_space", "slack_secret", "telegram_secret", "whatsapp_secret", "whatsapp_verify_token")
_NUMBERS = {
    "model_timeout": float,
    "model_calls": int,
    "warm_after": float,
    "cold_after": float,
    "max_backlog": int,
    "lease": float,
}


def database_url() -> str:
    return os.environ.get("DATABASE_URL") or read_local("DATABASE_URL").database_url


def read_settings() -> Settings:
    """With neither server named, those of the local `up`."""
    urls = os.environ.get("DATABASE_URL"), os.environ.get("REDIS_URL")
    if not any(urls):
        local = read_local("DATABASE_URL and REDIS_URL")
        urls = local.database_url, local.redis_url
    if not (urls[0] and urls[1]):
        raise Invalid("set both DATABASE_URL and REDIS_URL")
    return Settings(database_url=urls[0], redis_url=urls[1], **read_options())


def read_options() -> dict[str, Any]:
    """Every setting but the servers' URLs."""
    options: dict[str, Any] = {name: text for name in _TEXTS if (text := _get(f"FACTBUS_{name.upper()}"))}
    for name, kind in _NUMBERS.items():
        if text := _get(variable := f"FACTBUS_{name.upper()}"):
            options[name] = _number(variable, text, kind, 1e-3, 1e9)
    if port := _get("PORT"):
        options["port"] = _number("PORT", port, int, 0, 65535)
    url, key = _get("OPENAI_BASE_URL"), _get("OPENAI_API_KEY")
    if not (url or key) and (router_key := _get("OPENROUTER_API_KEY")):
        url, key = OPENROUTER, router_key
    return options | {"model_url": url, "model_key": key}


def _get(variable: str) -> str | None:
    return os.environ.get(variable, "").strip() or None


def _number(variable: str, text: str, kind: type, least: float, most: float) -> float:
    try:
        number: float = kind(text)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise Invalid(
            f"{variable} must be a {'whole ' if kind is int else ''}number from {least:g} to {most:g}, not {text!r}"
        )
    return number
