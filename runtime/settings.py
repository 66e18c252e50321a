"""The settings of one process, read from the environment."""

import math
import os
from datetime import tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import fields, replace
from tzlocal import get_localzone

from factbus._local import read_local
from factbus.errors import Invalid

DAY = 86_400
OPENROUTER = "https://openrouter.ai/api/v1"


class Settings(Struct, frozen=True, kw_only=True):
    """Each is read from `FACTBUS_` and its name in capitals, unless it has a usual variable below."""

    database_url: str = ""
    redis_url: str = ""
    host: str = "127.0.0.1"
    port: int = 8700

    model: str | None = None
    model_url: str | None = None
    model_key: str | None = None
    model_timeout: float = 60
    model_calls: int = 64

    embedder: str = "Xenova/all-MiniLM-L6-v2"
    embedder_url: str | None = None
    embedder_key: str | None = None

    timezone: str | None = None
    hooks_space: str = "default"
    slack_secret: str | None = None
    telegram_secret: str | None = None
    whatsapp_secret: str | None = None
    whatsapp_verify_token: str | None = None

    warm_after: float = 7 * DAY
    cold_after: float = 30 * DAY
    max_backlog: int = 50_000
    lease: float = 5

    @property
    def extractor(self) -> str:
        return f"model {self.model}" if self.model else "built-in"

    @property
    def zone(self) -> tzinfo:
        """The zone of people who have none of their own."""
        try:
            return ZoneInfo(self.timezone) if self.timezone else get_localzone()
        except (KeyError, ValueError, OSError):
            raise Invalid("set FACTBUS_TIMEZONE to a time zone such as Europe/Oslo or UTC") from None


_USUAL_VARIABLES = {
    "database_url": "DATABASE_URL",
    "redis_url": "REDIS_URL",
    "port": "PORT",
    "model_url": "OPENAI_BASE_URL",
    "model_key": "OPENAI_API_KEY",
}


def variable(setting: str) -> str:
    return _USUAL_VARIABLES.get(setting, f"FACTBUS_{setting.upper()}")


@cache
def default_zone() -> tzinfo:
    return read_options().zone


def database_url() -> str:
    return os.environ.get("DATABASE_URL") or read_local("DATABASE_URL").database_url


def read_settings() -> Settings:
    """The settings, with the servers of the local `factbus up` if the environment names neither."""
    settings = read_options()
    if not (settings.database_url or settings.redis_url):
        local = read_local("DATABASE_URL and REDIS_URL")
        return replace(settings, database_url=local.database_url, redis_url=local.redis_url)
    if not (settings.database_url and settings.redis_url):
        raise Invalid("set both DATABASE_URL and REDIS_URL")
    return settings


def read_options() -> Settings:
    """The settings as the environment gives them, whether or not it names the servers."""
    given: dict[str, Any] = {}
    for field in fields(Settings):
        name = variable(field.name)
        if text := os.environ.get(name, "").strip():
            given[field.name] = _number(name, text, field.type) if field.type in (int, float) else text
    router_key = os.environ.get("OPENROUTER_API_KEY", "").strip()
    if router_key and not given.keys() & {"model_url", "model_key"}:
        given |= {"model_url": OPENROUTER, "model_key": router_key}
    settings = Settings(**given)
    assert settings.zone  # a wrong one is refused at the start
    return settings


def _number(name: str, text: str, kind: type) -> float:
    least, most = (0, 65535) if name == "PORT" else (1e-3, 1e9)
    try:
        number: float = kind(text)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        whole = "whole " if kind is int else ""
        raise Invalid(f"{name} must be a {whole}number from {least:g} to {most:g}, not {text!r}")
    return number
