"""`factbus telegram`."""

import argparse
import os
import re

from cli.common import Commands, command
from factbus.errors import Invalid

API = "https://api.telegram.org"


def register(commands: Commands) -> None:
    command(commands, "telegram", run)


def run(_: argparse.Namespace) -> None:
    """publish what a Telegram bot hears, with no public address"""
    import asyncio

    from cli.polling import poll

    token = os.environ.get("TELEGRAM_BOT_TOKEN", "").strip()
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise Invalid("set TELEGRAM_BOT_TOKEN to the token from @BotFather, which looks like 123456:ABC-def")
    api = os.environ.get("TELEGRAM_API_URL", "").strip().rstrip("/") or API
    if not api.startswith(("http://", "https://")):
        raise Invalid("TELEGRAM_API_URL must start with http:// or https://")
    asyncio.run(poll(f"{api}/bot{token}/getUpdates"))
