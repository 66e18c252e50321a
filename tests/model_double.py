"""A loopback stand-in for a hosted, OpenAI-compatible model.

    with ModelDouble() as model:      # FACTBUS_MODEL=anything, OPENAI_BASE_URL=model.url
        model.mode = "429"            # or "ok", "hang", "500", "rubbish"
        model.hold()                  # calls now wait for model.release()
        model.wait_for(1)             # until a chat request has arrived

For benchmarks: python -m tests.model_double --port 8351 --delay 0.3 (totals at GET /usage).
"""

import argparse
import asyncio
import base64
import json
import math
import re
import signal
import struct
import threading
import zlib
from datetime import UTC, datetime

import msgspec
from aiohttp import web

from language.builtin import read_turn
from memory.drafts import Draft, Said

DIMENSIONS = 384
_TOKEN = re.compile(r" ?[A-Za-z]{1,10}| ?\d{1,3}| ?[!-/:-@\[-`{-~]{1,3}|\S|\n")


class ModelDouble:
    def __init__(self, port=0, delay=0.0, record=True):
        self.mode = "ok"
        self.delay = delay
        self.stalls = None  # a call with a turn that holds this text hangs
        self.retry_after = None  # sent with a 429
        self.refuses = set()  # any of "json_schema", "json_object" and the names of parameters
        self.facts = None  # text -> Drafts, or dicts in the reply's format; by default the built-in extractor
        self.reply = None  # request body -> the content, a whole web.Response, or None to answer as usual
        self.check = lambda asked: verdict("ends")  # the reply to each check of a retirement
        self.purpose = "erase"  # and to each check of a request to forget
        self.requests = []  # bodies of chat requests, as they arrive
        self.checks = []  # what each of those checks asked; they are not among the `requests`
        self.embedding_requests = []
        self.usage = {"calls": 0, "prompt_tokens": 0, "completion_tokens": 0}
        self._port = port
        self._record = record
        self._held = False
        self._arrived = threading.Condition()

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._port}/v1"

    @property
    def texts(self):
        """The text of every turn that was sent, in order."""
        return [message["text"] for body in self.requests for message in messages_of(body)]

    def hold(self):
        self._held = True

    def release(self):
        self._held = False

    def wait_for(self, requests, timeout=30):
        """Blocks until that many chat requests have arrived in all."""
        with self._arrived:
            if not self._arrived.wait_for(lambda: len(self.requests) >= requests, timeout):
                raise TimeoutError(f"the model got {len(self.requests)} requests, not {requests}")

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=64 << 20)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_post("/v1/embeddings", self._embeddings)
        app.router.add_get("/usage", self._totals)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024).start()
        self._port = self._runner.addresses[0][1]

    async def _totals(self, _):
        return _json(self.usage)

    async def _chat(self, request):
        body = msgspec.json.decode(await request.read())
        if "said" in sent(body):
            return completion(json.dumps({"purpose": self.purpose}))
        if "before" in sent(body):
            self.checks += [sent(body)] * self._record
            return completion(self.check(sent(body)))
        if self._record:
            with self._arrived:
                self.requests.append(body)
                self._arrived.notify_all()
        while self._held or (self.stalls and any(self.stalls in m["text"] for m in messages_of(body))):
            await asyncio.sleep(0.005)
        if self.delay:
            await asyncio.sleep(self.delay)
        if (fault := await self._fault()) is not None:
            return fault
        if self.refuses & {*body, body.get("response_format", {}).get("type")}:
            return error(400, "bad request")
        content = (
            "Sorry, what was the question?" if self.mode == "rubbish" else self.reply and self.reply(body)
        )
        if isinstance(content, web.Response):
            return content
        if content is None:
            content = json.dumps(self._answer(body), ensure_ascii=False)
        usage = {"prompt_tokens": prompt_tokens(body), "completion_tokens": count_tokens(content)}
        for name, count in (usage | {"calls": 1}).items():
            self.usage[name] += count
        return completion(content, usage=usage | {"total_tokens": sum(usage.values())})

    async def _fault(self):
        while self.mode == "hang":
            await asyncio.sleep(0.005)
        if self.mode == "429":
            return error(
                429, "slow down", {"Retry-After": str(self.retry_after)} if self.retry_after else None
            )
        return error(500, "down") if self.mode == "500" else None

    def _answer(self, body):
        messages, reply = messages_of(body), {"facts": [], "outdated": [], "forget": []}
        known = sent(body).get("known", [])
        for message, turn in zip(messages, _turns(messages), strict=True):
            facts, outdated = _answer(
                self.facts(turn.text) if self.facts else read_turn(turn), message, known
            )
            reply["facts"] += facts
            reply["outdated"] += outdated
        return reply

    async def _embeddings(self, request):
        body = msgspec.json.decode(await request.read())
        if self._record:
            self.embedding_requests.append(body)
        if (fault := await self._fault()) is not None:
            return fault
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        vectors = [embed(text) for text in texts]
        if body.get("encoding_format") == "base64":
            vectors = [base64.b64encode(struct.pack(f"<{DIMENSIONS}f", *v)).decode() for v in vectors]
        data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
        tokens = sum(map(count_tokens, texts))
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        return _json({"object": "list", "model": body.get("model"), "data": data, "usage": usage})


def verdict(word, first="my thing", second="my new thing"):
    return json.dumps({"first": first, "second": second, "verdict": word})


def sent(body):
    """The data in one of the extractor's requests; none in any other request."""
    try:
        return dict(json.loads(body["messages"][-1]["content"]))
    except (ValueError, KeyError, TypeError):
        return {}


def messages_of(body):
    return sent(body).get("messages", [])


def count_tokens(text):
    """An estimate, from splitting as byte-pair tokenizers do before they merge."""
    return len(_TOKEN.findall(text))


def prompt_tokens(body):
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    tokens = sum(count_tokens(str(message["content"])) + 4 for message in body["messages"])
    return tokens + (count_tokens(msgspec.json.encode(schema).decode()) if schema else 0)


def embed(text):
    """A unit vector of hashed words, so texts that share words are near."""
    vector = [0.0] * DIMENSIONS
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    length = math.hypot(*vector)
    return [part / length for part in vector]


def completion(content, finish_reason="stop", usage=None):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content},
        "finish_reason": finish_reason,
    }
    body = {"id": "double", "object": "chat.completion", "created": 0, "model": "double", "usage": usage}
    return web.json_response(body | {"choices": [choice]})


def error(status, message, headers=None, code=None):
    return web.json_response({"error": {"message": message, "code": code}}, status=status, headers=headers)


def _json(body):
    return web.Response(body=msgspec.json.encode(body), content_type="application/json")


def _turns(messages):
    turns, at = [], None
    for message in messages:
        if "at" in message:
            at = datetime.fromisoformat(message["at"][4:]).replace(tzinfo=UTC)
        sender = message.get("sender")
        turns.append(Said(message["text"], at, f"chat:{sender}", None, bool(sender), message.get("before")))
    return turns


def _answer(drafts, message, known):
    """A reply's entries for one message, as a model that agrees with these drafts would write them."""
    facts, outdated, source = [], [], {"from": message["id"]} if "id" in message else {}
    for draft in drafts:
        if not isinstance(draft, Draft):
            facts.append(source | draft)
            continue
        subject = (
            "me" if draft.category == "user" else f"my {draft.category}" if draft.own else draft.category
        )
        shown_as = "me" if draft.category == "user" else draft.category
        if draft.own and "sender" in message:
            shown_as = message["sender"] + f"'s {draft.category}" * (draft.category != "user")
        value = str(draft.value)
        same = [row for row in known if row[1:3] == [shown_as, draft.key]]
        if draft.retract:
            outdated += (row[0] for row in same if draft.value is None or value.lower() in row[3].lower())
            continue
        if draft.kind == "value":
            outdated += (row[0] for row in same if row[3] != draft.text)
        fact = {"subject": subject, "key": draft.key, "value": value, "text": draft.text}
        facts.append(
            source
            | fact
            | {"words": "", "when": "", "single": draft.kind == "value", "standing": draft.standing}
        )
        if source:
            known[:] = [row for row in known if row[0] not in outdated]
            known.append([message["id"], shown_as, draft.key, draft.text])
    return facts, [source | {"number": number} if source else number for number in outdated]


def main():
    parser = argparse.ArgumentParser(description="A loopback stand-in for a hosted model.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0, help="seconds that each chat call takes")
    arguments = parser.parse_args()
    stops = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    with ModelDouble(arguments.port, arguments.delay, record=False) as model:
        print(model.url, flush=True)
        signal.sigwait(stops)


if __name__ == "__main__":
    main()
