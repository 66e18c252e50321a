"""Webhooks and Telegram polling, through real processes."""

import json
import queue
import signal
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from factbus import Place
from tests.stack import FACTBUS, eventually
from tests.unit.test_channels import (
    NOW,
    TS,
    slack_change,
    slack_deletion,
    slack_event,
    slack_headers,
    telegram_update,
    whatsapp_headers,
    whatsapp_payload,
)

SECRET = "shared-secret"
BOT_TOKEN = "123:very-private"
BLUE, GREEN, RED = (f"My favorite color is {color}" for color in ("blue", "green", "red"))


@pytest.fixture(scope="module")
def hooked(module_stack):
    names = ("SLACK_SECRET", "TELEGRAM_SECRET", "WHATSAPP_SECRET", "WHATSAPP_VERIFY_TOKEN")
    stack = module_stack(FACTBUS_HOOKS_SPACE="chats", **{f"FACTBUS_{name}": SECRET for name in names})
    stack.start("serve", "filter", "extract", "resolve")
    early = deliver(stack.space(), "telegram", telegram_update(text=RED, user=99))
    assert (early.status_code, "FACTBUS_HOOKS_SPACE" in early.text) == (503, True)
    return stack.space("chats")


def deliver(space, platform, payload, secret=SECRET):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    headers = {
        "slack": slack_headers(secret, body, int(time.time())),
        "telegram": {"x-telegram-bot-api-secret-token": secret},
        "whatsapp": whatsapp_headers(secret, body),
    }[platform]
    return httpx.post(f"{space.stack.url}/hooks/{platform}", content=body, headers=headers, verify=False)


def settle(space, platform, *payloads):
    for payload in payloads:
        assert deliver(space, platform, payload).status_code == 200
    eventually(lambda: space.client.status().backlog == 0)


def values(space, place):
    return [fact.value for fact in space.client.facts(place).facts]


def test_each_hook_is_off_until_its_secret_is_set(space):
    for platform in ("slack", "telegram", "whatsapp"):
        assert deliver(space, platform, {}, secret="").status_code == 404
    assert (
        space.http.get("/hooks/whatsapp?hub.mode=subscribe&hub.verify_token=&hub.challenge=1").status_code
        == 404
    )


def test_handshakes_are_answered_only_with_the_secret(hooked):
    handshake = {"type": "url_verification", "challenge": "<b>42"}
    answer = deliver(hooked, "slack", handshake)
    assert (answer.status_code, answer.text) == (200, "<b>42")
    assert answer.headers["content-type"].startswith("text/plain")
    assert deliver(hooked, "slack", handshake, "wrong").status_code == 401
    url = "/hooks/whatsapp?hub.mode=subscribe&hub.challenge=42&hub.verify_token="
    assert hooked.http.get(url + SECRET).text == "42"
    assert hooked.http.get(url + "wrong").status_code == 401


@pytest.mark.parametrize(
    ("place", "payload"),
    [
        (Place("slack", "U5"), lambda text: slack_event(text=text, user="U5")),
        (Place("telegram", "5"), lambda text: telegram_update(text=text, user=5)),
        (Place("whatsapp", "1555"), lambda text: whatsapp_payload({"text": {"body": text}})),
    ],
)
def test_a_signed_message_becomes_a_fact_once_and_an_unsigned_one_never(hooked, place, payload):
    assert deliver(hooked, place.channel, payload(RED), "wrong").status_code == 401
    assert deliver(hooked, place.channel, b"{not json").status_code == 400
    settle(hooked, place.channel, payload(BLUE), payload(BLUE))
    [fact] = hooked.client.facts(place).facts
    assert (fact.value, fact.version, len(fact.messages), fact.at.timestamp()) == ("blue", 1, 1, NOW)
    assert values(hooked, Place(place.channel, "someone else")) == []


def test_an_edit_replaces_and_a_deletion_restores_what_was_superseded(hooked):
    place, original = Place("slack", "U1"), slack_event(text=GREEN)
    settle(hooked, "slack", slack_event(text=BLUE, ts=f"{NOW - 60}.000000"), original)
    assert values(hooked, place) == ["green"]
    settle(hooked, "slack", slack_change({"text": GREEN}, {"text": RED}), original)
    assert values(hooked, place) == ["red"]
    settle(hooked, "slack", slack_deletion(TS), original)
    assert values(hooked, place) == ["blue"]


def test_text_that_postgres_refuses_is_still_acknowledged(hooked):
    settle(hooked, "telegram", telegram_update(text=f"{BLUE}. \0\ud83d" + " " * 70_000 + "x", user=6))
    assert "blue" in values(hooked, Place("telegram", "6"))


def test_a_message_is_acknowledged_only_if_it_is_kept(new_stack):
    stack = new_stack(FACTBUS_TELEGRAM_SECRET=SECRET, FACTBUS_MAX_BACKLOG=1)
    [gateway] = stack.start("serve")
    space = stack.space("default")
    assert deliver(space, "telegram", telegram_update(text=BLUE)).status_code == 200
    assert deliver(space, "telegram", telegram_update(text=RED, message_id=6)).status_code == 429
    stack.stop(gateway, signal.SIGKILL)
    stored = stack.everything_stored()
    assert (BLUE in stored, RED in stored) == (True, False)


class BotApi(ThreadingHTTPServer):
    """Answers each getUpdates with the next of `replies`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), BotApiHandler)
        self.replies, self.requests = queue.Queue(), queue.Queue()

    def answer(self, status, reply):
        """Returns the offset of the request that this answers."""
        path, request = self.requests.get(timeout=30)
        assert path == f"/bot{BOT_TOKEN}/getUpdates"
        self.replies.put((status, json.dumps(reply).encode()))
        return request.get("offset")


class BotApiHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.put(
            (self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        )
        status, body = self.server.replies.get(timeout=30)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def bot_api():
    with BotApi() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def listen(space, bot_api, url):
    return space.stack.spawn(
        "telegram",
        [FACTBUS, "telegram"],
        FACTBUS_URL=url,
        FACTBUS_TOKEN=space.admin_token,
        TELEGRAM_BOT_TOKEN=BOT_TOKEN,
        TELEGRAM_API_URL=f"http://127.0.0.1:{bot_api.server_port}",
    )


def test_polling_stores_updates_outlasts_errors_and_never_shows_the_token(hooked, bot_api):
    process = listen(hooked, bot_api, hooked.stack.url)
    updates = [telegram_update(text=BLUE, update_id=40, user=9), {"update_id": 41, "message": "odd"}]
    assert bot_api.answer(200, {"ok": True, "result": updates}) is None
    assert bot_api.answer(502, "Bad Gateway") == 42
    assert bot_api.answer(200, {"ok": True, "result": []}) == 42
    assert bot_api.answer(409, {"ok": False, "description": "webhook is active"}) is None
    assert process.wait(30) == 1
    assert eventually(lambda: values(hooked, Place("telegram", "9"))) == ["blue"]
    assert "webhook is active" in process.log.read_text()
    assert "very-private" not in process.log.read_text()


def test_polling_does_not_confirm_an_update_that_was_not_stored(hooked, bot_api):
    # Bound but not listening: a gateway that is down.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        process = listen(hooked, bot_api, f"http://127.0.0.1:{closed.getsockname()[1]}")
        reply = {"ok": True, "result": [telegram_update(text=BLUE, update_id=40)]}
        assert [bot_api.answer(200, reply), bot_api.answer(200, reply)] == [None, None]
        bot_api.answer(401, {"ok": False})
        assert process.wait(30) == 1
