"""The model and embedder that both sides call: one fact for each message, and vectors of hashed words.

The model's name picks its manner: `instant`, `slow` (300 ms) or `counted`. Only the last counts tokens,
since counting costs more for the side with the longer prompt.
"""

import asyncio
import base64
import sys
from array import array
from typing import Any

import msgspec
import uvloop
from aiohttp import web

from benchmarks.speed.texts import CHATTER
from tests.model_double import embed, messages_of, prompt_tokens

SLOW_SECONDS = 0.3

_usage = {"calls": 0, "prompt_tokens": 0}


def answer(body: dict[str, Any]) -> dict[str, Any]:
    _, from_mem0, rest = body["messages"][-1]["content"].partition("## New Messages\n")
    if from_mem0:
        said = [line.removeprefix("user: ") for line in rest.partition("\n\n")[0].splitlines()]
        return {"memory": [{"text": text} for text in said if text not in CHATTER]}
    return {"facts": [_fact(message) for message in messages_of(body) if message["text"] not in CHATTER]}


def _fact(message: dict[str, Any]) -> dict[str, Any]:
    """Each different text gets a slot of its own, so that both sides store as many facts."""
    text = message["text"]
    first, _, rest = text.partition(" ")
    return {
        "from": message.get("id"),
        "subject": "me",
        "key": f"{first} {max(rest.split(), key=len)}",
        "value": rest,
        "text": text,
        "words": "",
        "when": "",
        "single": False,
        "standing": False,
    }


async def _chat(request: web.Request) -> web.Response:
    body = msgspec.json.decode(await request.read())
    if body["model"] == "slow":
        await asyncio.sleep(SLOW_SECONDS)
    if body["model"] == "counted":
        _usage["calls"] += 1
        _usage["prompt_tokens"] += prompt_tokens(body)
    message = {"role": "assistant", "content": msgspec.json.encode(answer(body)).decode()}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    return _json(
        {"id": "1", "object": "chat.completion", "created": 0, "model": "double", "choices": choices}
    )


async def _embeddings(request: web.Request) -> web.Response:
    body = msgspec.json.decode(await request.read())
    vectors = map(embed, [body["input"]] if isinstance(body["input"], str) else body["input"])
    if body.get("encoding_format") == "base64":
        vectors = (base64.b64encode(array("f", vector)).decode() for vector in vectors)
    data = [{"object": "embedding", "index": i, "embedding": vector} for i, vector in enumerate(vectors)]
    return _json({"object": "list", "model": "double", "data": data})


async def _totals(_: web.Request) -> web.Response:
    return _json(_usage)


def _json(body: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), content_type="application/json")


if __name__ == "__main__":
    app = web.Application(client_max_size=64 << 20)
    app.router.add_post("/chat/completions", _chat)
    app.router.add_post("/embeddings", _embeddings)
    app.router.add_get("/usage", _totals)
    port = int(sys.argv[1])
    web.run_app(app, host="127.0.0.1", port=port, backlog=1024, access_log=None, loop=uvloop.new_event_loop())
