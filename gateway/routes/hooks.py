"""Chat platforms' webhooks. Each is off until its secret is set."""

import asyncio
import time

import structlog
from litestar import MediaType, Response, Router, get, post

from channels import slack, telegram, whatsapp
from factbus.errors import NotFound, Unavailable
from factbus.models import Message
from gateway.http import Call
from runtime.settings import variable
from storage import changes

WHATSAPP_BYTES = 4 * 2**20  # it sends up to 3 MB at once

log = structlog.get_logger()


@post("/slack")
async def slack_events(request: Call) -> Response[str]:
    secret = _setting(request, "slack_secret")
    body = await request.body()
    slack.verify(secret, request.headers, body, time.time())
    if (challenge := slack.challenge(body)) is not None:
        return _answer(challenge)
    return await _accept(request, "slack", slack.messages(body))


@post("/telegram")
async def telegram_updates(request: Call) -> Response[str]:
    telegram.verify(_setting(request, "telegram_secret"), request.headers)
    return await _accept(request, "telegram", telegram.messages(await request.body()))


@get("/whatsapp")
async def whatsapp_handshake(request: Call) -> Response[str]:
    _setting(request, "whatsapp_secret")
    return _answer(
        whatsapp.challenge(
            _setting(request, "whatsapp_verify_token"), dict(request.query_params.multi_items())
        )
    )


@post("/whatsapp", request_max_body_size=WHATSAPP_BYTES)
async def whatsapp_changes(request: Call) -> Response[str]:
    secret = _setting(request, "whatsapp_secret")
    body = await request.body()
    whatsapp.verify(secret, request.headers, body)
    return await _accept(request, "whatsapp", await asyncio.to_thread(whatsapp.messages, body))


def _setting(request: Call, name: str) -> str:
    value: str | None = getattr(request.service.settings, name)
    if not value:
        raise NotFound(f"this webhook is off until {variable(name)} is set")
    return value


async def _accept(request: Call, agent: str, said: list[Message]) -> Response[str]:
    """Any error from here makes the platform send the same payload again."""
    service = request.service
    space = service.settings.hooks_space
    if said:
        await service.database.check_schema()
        if not await changes.newest(service.database, [space]):
            log.error("hooks_space_missing", space=space)
            raise Unavailable("FACTBUS_HOOKS_SPACE names no space; `factbus token create --space` makes one")
        await service.intake.accept(space, agent, said)
    return _answer("")


def _answer(text: str) -> Response[str]:
    headers = {"X-Content-Type-Options": "nosniff"}
    return Response(text, status_code=200, headers=headers, media_type=MediaType.TEXT)


# The platforms define these requests, so they are no part of our OpenAPI document.
ROUTER = Router(
    "/hooks",
    route_handlers=[slack_events, telegram_updates, whatsapp_handshake, whatsapp_changes],
    include_in_schema=False,
)
