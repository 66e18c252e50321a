"""A model provider and the Telegram Bot API, on loopback."""

import itertools
import json
import queue
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BOT = {"id": 999, "is_bot": True, "first_name": "Bot", "username": "test_bot"}
_numbers = itertools.count(1)


class Mock(ThreadingHTTPServer):
    """`answer` takes a request's path and JSON, and gives a content type and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        kind, body = self.server.answer(self.path, json.loads(sent or "{}"))
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Model(Mock):
    """Calls the tool in `call` for the next request that holds `cue`, and otherwise says "noted"."""

    def __init__(self):
        super().__init__()
        self.requests, self.call, self.cue = [], None, ""
        self.released = threading.Event()
        self.released.set()

    def answer(self, _, request):
        call = None
        # A request with no tools is OpenClaw's own housekeeping, and no part of a turn.
        if request.get("tools"):
            self.requests.append(request)
            if self.cue in str(request["messages"]):
                call, self.call = self.call, None
        self.released.wait(120)
        delta, reason = {"content": f"noted {next(_numbers)}"}, "stop"
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            calls = [{"index": 0, "id": f"call{next(_numbers)}", "type": "function", "function": function}]
            delta, reason = {"tool_calls": calls}, "tool_calls"
        choices = [{"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": reason}]
        events = [json.dumps({"id": "c", "model": "m", "choices": [choice]}) for choice in choices]
        return "text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])


class Telegram(Mock):
    def __init__(self):
        super().__init__()
        self._updates = queue.Queue()

    def write(self, sender, text, group=None):
        person = {"id": sender, "is_bot": False, "first_name": f"Person {sender}"}
        chat = {"id": group, "type": "supergroup", "title": "Team"} if group else person | {"type": "private"}
        number = next(_numbers)
        message = {"message_id": number, "date": int(time.time()), "from": person, "chat": chat, "text": text}
        self._updates.put({"update_id": number, "message": message})

    def answer(self, path, request):
        chat = {"id": request.get("chat_id"), "type": "private"}
        results = {
            "getMe": lambda: BOT,
            "getUpdates": self._next_updates,
            "getWebhookInfo": lambda: {"url": ""},
            "getChat": lambda: chat,
            "sendMessage": lambda: {"message_id": next(_numbers), "date": 1, "chat": chat, "from": BOT},
        }
        result = results.get(re.search(r"/(\w+)(\?|$)", path)[1], lambda: True)()
        return "application/json", json.dumps({"ok": True, "result": result})

    def _next_updates(self):
        with suppress(queue.Empty):
            return [self._updates.get(timeout=1)]
        return []
