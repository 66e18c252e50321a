"""Long polling of Telegram's Bot API."""

import asyncio
import sys
from typing import Any

import aiohttp
from msgspec import Struct, field

from channels import telegram
from factbus import AsyncClient, Busy, Conflict, Invalid, Unauthorized, Unavailable
from factbus import _wire as wire
from factbus._backoff import Backoff

HOLD = 30
"""Seconds for which Telegram holds a request open while it has nothing."""


class Advice(Struct):
    retry_after: float = 0


class TelegramReply(Struct):
    ok: bool
    result: list[dict[str, Any]] = []
    description: str = ""
    parameters: Advice = field(default_factory=Advice)


async def poll(url: str) -> None:
    """Runs until interrupted. `url` holds the bot's token, so no message may quote it."""
    timeout = aiohttp.ClientTimeout(total=HOLD + 15)
    async with (
        AsyncClient(patience=0) as client,
        aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
    ):
        print("Listening to Telegram; Ctrl-C stops.", file=sys.stderr, flush=True)
        offset, backoff = None, Backoff(0.25, 30)
        while True:
            try:
                updates = await _fetch(session, url, offset)
                receipts = await client.publish(telegram.read_updates(updates))
            except (Busy, Unavailable) as error:
                print(f"{error}; trying again", file=sys.stderr, flush=True)
                await backoff.sleep()
                continue
            for receipt in receipts:
                print(f"accepted {receipt.id}", file=sys.stderr, flush=True)
            # Asking with a higher offset makes Telegram drop these updates, so it moves only now. It is
            # cleared when nothing is left, because ids start anew after a week of silence.
            ids = [update["update_id"] for update in updates if isinstance(update.get("update_id"), int)]
            offset = max(ids) + 1 if ids else None
            backoff.reset()


async def _fetch(session: aiohttp.ClientSession, url: str, offset: int | None) -> list[dict[str, Any]]:
    request = {"timeout": HOLD, "allowed_updates": telegram.KINDS} | ({"offset": offset} if offset else {})
    try:
        async with session.post(url, json=request, allow_redirects=False) as response:
            reply = wire.decode(await response.read(), TelegramReply)
    except (aiohttp.ClientError, TimeoutError, Invalid) as error:
        raise Unavailable(f"no usable answer from Telegram ({type(error).__name__})") from None
    if reply.ok:
        return reply.result
    if response.status in (401, 404):
        raise Unauthorized("Telegram refused TELEGRAM_BOT_TOKEN")
    if response.status == 409:
        raise Conflict(
            f"this bot already has a webhook or another listener. Telegram says: {reply.description}"
        )
    await asyncio.sleep(reply.parameters.retry_after)
    raise Unavailable(f"Telegram answered {response.status}")
