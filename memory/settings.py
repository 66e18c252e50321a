"""The settings of one process. The command line fills them from the environment."""

from msgspec import Struct

DAY = 86_400


class Settings(Struct, frozen=True, kw_only=True):
    database_url: str
    redis_url: str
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
