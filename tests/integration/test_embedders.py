import asyncio
import base64
from zlib import crc32

import huggingface_hub
import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from factbus.errors import Unavailable
from retrieval.embedders import open_embedder, prefetch
from runtime.settings import Settings
from tests.unit.items import index_of, note, relevant

DEFAULT = Settings(database_url="", redis_url="").embedder


def embedder_for(**settings):
    return open_embedder(Settings(database_url="", redis_url="", **settings))


async def recalled(embedder, facts, question):
    index = index_of(*map(note, facts), vectors=await embedder.embed(facts))
    [vector] = await embedder.embed([question])
    return [fact.text for fact in relevant([index], question, vector)]


@pytest.fixture(scope="module")
def local():
    embedder = embedder_for()
    asyncio.run(embedder.load())
    return embedder


def narrow(text):
    """A bag of words in which any two texts have a cosine of about 0.8, as with e5."""
    vector = np.zeros(256, np.float32)
    for word in text.lower().strip("?.").split():
        vector[1 + crc32(word.replace("puppy", "dog").encode()) % 255] += 1
    vector[0] = 2 * np.linalg.norm(vector)
    return vector


@pytest.fixture
async def endpoint():
    """A remote embedder, the replies that its endpoint gives before it behaves, and the requests."""
    replies, requests = [], []

    async def answer(request):
        body = await request.json()
        requests.append((request.headers["Authorization"], body))
        if replies:
            return replies.pop()
        data = [
            {"index": n, "embedding": base64.b64encode(vector).decode() if n % 2 else vector.tolist()}
            for n, vector in enumerate(map(narrow, body["input"]))
        ]
        return web.json_response({"data": data[::-1]})

    app = web.Application()
    app.router.add_post("/v1/embeddings", answer)
    async with TestServer(app) as server:
        embedder = embedder_for(embedder="m", embedder_url=str(server.make_url("/v1/")), embedder_key="k")
        yield embedder, replies, requests
        await embedder.close()


def test_none_turns_embeddings_off():
    assert embedder_for(embedder="none") is None


async def test_a_vector_is_a_unit_row_whatever_its_batch(local):
    texts = ["I am vegan", "", "word " * 20_000, "会议", "👍"]
    vectors = await local.embed(texts)
    assert (vectors.shape, vectors.dtype) == ((5, 384), np.float32)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert np.allclose((await local.embed(texts[:1]))[0], vectors[0], atol=1e-6)


@pytest.mark.parametrize(
    ("facts", "related", "unrelated"),
    [
        (["My dog is called Rex", "I work at a bank"], "Do I have pets?", "Why is the sea salty?"),
        (["会议改到周四了", "我对花生过敏"], "会议是什么时候？", "法国的首都是哪里？"),
        (
            ["Mein Zahnarzttermin ist am Montag", "Ich wohne in Köln"],
            "Wann muss ich zum Zahnarzt?",
            "Wie hoch ist der Eiffelturm?",
        ),
        (["Встреча перенесена на четверг", "Я живу в Казани"], "Когда встреча?", "Почему море солёное?"),
    ],
)
async def test_the_default_model_tells_related_from_unrelated(local, facts, related, unrelated):
    assert (await recalled(local, facts, related))[:1] == facts[:1]
    assert await recalled(local, facts, unrelated) == []


def test_a_cached_model_needs_no_network(local, monkeypatch):
    download = huggingface_hub.hf_hub_download
    offline = []

    def watched(*names, local_files_only):
        offline.append(local_files_only)
        return download(*names, local_files_only=True)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", watched)
    prefetch(DEFAULT)
    assert offline == [True, True]


async def test_a_folder_is_unavailable_until_it_holds_a_model(local, tmp_path):
    embedder = embedder_for(embedder=str(tmp_path))
    with pytest.raises(Unavailable, match=r"needs tokenizer\.json"):
        await embedder.embed(["hello"])
    for name, file in (("tokenizer.json", "tokenizer.json"), ("model.onnx", "onnx/model_quantized.onnx")):
        (tmp_path / name).symlink_to(huggingface_hub.hf_hub_download(DEFAULT, file, local_files_only=True))
    assert np.allclose(await embedder.embed(["hello"]), await local.embed(["hello"]))


async def test_an_endpoint_gets_bounded_requests_and_rows_keep_their_order(endpoint):
    embedder, _, requests = endpoint
    vectors = await embedder.embed(["dog", "", "x" * 60_000, *["tea"] * 200, "dog"])
    assert np.allclose(vectors[0], vectors[-1], atol=1e-5) and vectors[0] @ vectors[3] < 0.2
    assert {(key, body["model"]) for key, body in requests} == {("Bearer k", "m")}
    assert all(len(body["input"]) <= 128 for _, body in requests)
    assert all(0 < len(text) <= 2000 for _, body in requests for text in body["input"])


async def test_a_model_with_high_cosines_still_tells_related_from_unrelated(endpoint):
    facts = ["dog Rex", "I work at a bank"]
    assert await recalled(endpoint[0], facts, "puppy?") == ["dog Rex"]
    assert await recalled(endpoint[0], facts, "Why do tides turn?") == []


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, "", "401"),
        (200, "<html>", "malformed"),
        (200, '{"error": "busy"}', "data"),
        (200, '{"data": []}', "0 vectors for 1"),
        (200, '{"data": [{"embedding": []}]}', "empty"),
        (200, '{"data": [{"embedding": [1, 2]}]}', "from 256 to 2"),
    ],
)
async def test_a_bad_reply_is_unavailable_and_the_next_call_works(endpoint, status, body, cause):
    embedder, replies, _ = endpoint
    await embedder.load()
    replies.append(web.Response(status=status, text=body))
    with pytest.raises(Unavailable, match=cause):
        await embedder.embed(["hello"])
    assert len(await embedder.embed(["hello"])) == 1
