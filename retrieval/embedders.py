"""Text to vectors: a local ONNX model, or a compatible `/embeddings` endpoint."""

import asyncio
import base64
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from factbus.errors import Unavailable
from retrieval.foreign import is_foreign, spelling_vector
from runtime.pages import read_up_to
from runtime.settings import Settings

if TYPE_CHECKING:
    import aiohttp

Vectors = NDArray[np.float32]

MAX_CHARACTERS = 2_000
MAX_TOKENS = 256
# In order of preference: the quantised model is a quarter of the size, and retrieves as well.
MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# Unrelated to each other and to most talk. Changing them changes every vector space.
PROBES = (
    "Granite weathers slowly in a dry climate.",
    "Why does a prism split light?",
    "The treaty was signed by eleven delegates.",
    "A semicolon joins two clauses.",
    "How is a polynomial factored?",
    "Lichen covered the abandoned lighthouse.",
    "The auditor questioned the depreciation schedule.",
    "Tighten the flange before opening the valve.",
    "Who composed the coronation anthem?",
    "Octopuses have three hearts.",
    "The compiler rejected the nested macro.",
    "She folded the paper into a crane.",
    "The jury could not reach a verdict.",
    "When does the comet return?",
    "Zinc keeps iron from rusting.",
    "The umpire called off the innings.",
    "Is the monsoon late this year?",
    "Pharaohs were buried with amulets.",
    "His passport photo was blurred.",
    "Yeast turns sugar into gas.",
    "The ferry leaves from the north pier.",
    "What does this proverb mean?",
    "An antibody binds to one antigen.",
    "They repainted the fence twice.",
)


class Embedder(ABC):
    """Every failure is `Unavailable`, and the next call tries again."""

    def __init__(self, name: str) -> None:
        self.name = name  # of the vector space: vectors of two names are never compared
        self._loading = asyncio.Lock()
        self._loaded = False

    async def load(self) -> None:
        """Get ready to embed, fetching the model if need be."""
        async with self._loading:
            if not self._loaded:
                with _failures(self.name):
                    await self._open()
                    self._common = _unit(_unit(await self._encode(PROBES)).mean(axis=0, keepdims=True))[0]
                self._loaded = True

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit row for each text. Only the start of a long text counts."""
        if not texts:
            return np.empty((0, 0), np.float32)
        if not self._loaded:
            await self.load()
        with _failures(self.name):
            vectors = _unit(await self._encode([text[:MAX_CHARACTERS] for text in texts]))
            if vectors.shape[1] != len(self._common):
                self._loaded = False
                raise ValueError(f"its vectors went from {len(self._common)} to {vectors.shape[1]} numbers")
            # Some models give any two texts a cosine of 0.8. Without what all texts share, it is near 0.
            # A trace stays, so that a text with nothing else is still a unit vector.
            return _unit(vectors - 0.999 * np.outer(vectors @ self._common, self._common))

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def _open(self) -> None: ...

    @abstractmethod
    async def _encode(self, texts: Sequence[str]) -> Vectors: ...


class LocalEmbedder(Embedder):
    """A mean-pooled ONNX model, by its Hugging Face name or its folder."""

    async def close(self) -> None:
        if self._loaded:
            self._loaded = False
            del self._model

    async def _open(self) -> None:
        self._model = await asyncio.to_thread(_Model, self.name)

    async def _encode(self, texts: Sequence[str]) -> Vectors:
        if len(texts) == 1 and len(texts[0]) <= 200:  # about a millisecond: not worth a thread's wake-up
            return self._model.encode(texts)
        return await asyncio.to_thread(self._model.encode, texts)


class _Model:
    def __init__(self, name: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer, model = _files(name)
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self._truncation = Truncation(max_length=MAX_TOKENS)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._english_only = "[UNK]" in self._tokenizer.tokenize("咖啡", padding=None)
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        self._size: int = len(self._infer("."))

    def encode(self, texts: Sequence[str]) -> Vectors:
        # One by one: a quantised model scales by the whole batch, so a vector would depend on its company.
        return np.stack([self._encode(text) for text in texts])

    def _encode(self, text: str) -> Vectors:
        # To an English model, all Chinese sentences mean much the same, as do all German ones.
        if self._english_only and is_foreign(text, self._count_tokens):
            return spelling_vector(text, self._size)
        return self._infer(text)

    def _count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None))

    def _infer(self, text: str) -> Vectors:
        ids = np.array(
            [self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64
        )
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        vector: Vectors = output.mean(axis=0) if output.ndim == 2 else output
        return vector


class _Embedding(msgspec.Struct):
    embedding: list[float] | str
    index: int = 0


class _Embeddings(msgspec.Struct):
    data: list[_Embedding]


class RemoteEmbedder(Embedder):
    """A model behind an OpenAI-compatible endpoint."""

    LONGEST_REPLY = 32 * 2**20
    BATCH = 128
    TIMEOUT = 30

    def __init__(self, model: str, url: str, key: str | None) -> None:
        super().__init__(f"endpoint:{model}")
        self._model = model
        self._url = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {key}"} if key else {}
        )
        self._http: aiohttp.ClientSession | None = None

    async def close(self) -> None:
        self._loaded = False
        if self._http:
            await self._http.close()
            self._http = None

    async def _open(self) -> None:
        import aiohttp

        self._http = self._http or aiohttp.ClientSession(
            headers=self._headers, timeout=aiohttp.ClientTimeout(self.TIMEOUT)
        )

    async def _encode(self, texts: Sequence[str]) -> Vectors:
        starts = range(0, len(texts), self.BATCH)
        return np.concatenate([await self._request(texts[start : start + self.BATCH]) for start in starts])

    async def _request(self, texts: Sequence[str]) -> Vectors:
        assert self._http
        # Providers refuse an empty input, and the whole batch with it.
        body = msgspec.json.encode({"model": self._model, "input": [text.strip() or "." for text in texts]})
        async with self._http.post(self._url, data=body, allow_redirects=False) as response:
            if response.status != 200:  # the body is left out, since it may quote the input
                raise ValueError(f"the endpoint answered {response.status} {response.reason}")
            reply = await read_up_to(response.content.iter_any(), self.LONGEST_REPLY)
        items = msgspec.json.decode(reply, type=_Embeddings).data
        if len(items) != len(texts):
            raise ValueError(f"the endpoint gave {len(items)} vectors for {len(texts)} texts")
        rows = [item.embedding for item in sorted(items, key=lambda item: item.index)]
        return np.array(
            [np.frombuffer(base64.b64decode(row), "<f4") if isinstance(row, str) else row for row in rows],
            np.float32,
        )


def open_embedder(settings: Settings) -> Embedder | None:
    """The embedder that the settings name, not yet loaded."""
    if settings.embedder.lower() == "none":
        return None
    if settings.embedder_url:
        return RemoteEmbedder(settings.embedder, settings.embedder_url, settings.embedder_key)
    return LocalEmbedder(settings.embedder)


def prefetch(name: str) -> None:
    """Download a local model, unless it is already here."""
    with _failures(name):
        _files(name)


def _files(name: str) -> tuple[Path, Path]:
    """The model's tokenizer and weights. The hub is asked only for what is not on disk."""
    if (folder := Path(name).expanduser()).is_dir():
        for file in MODEL_FILES:
            if (folder / file).is_file():
                return folder / "tokenizer.json", folder / file
    else:
        from huggingface_hub import constants, hf_hub_download
        from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

        constants.HF_HUB_DISABLE_TELEMETRY = True
        for offline, absent in ((True, LocalEntryNotFoundError), (False, RemoteEntryNotFoundError)):
            for file in MODEL_FILES:
                try:
                    model = hf_hub_download(name, file, local_files_only=offline)
                    return Path(hf_hub_download(name, "tokenizer.json", local_files_only=offline)), Path(
                        model
                    )
                except absent:
                    continue
    raise FileNotFoundError(f"it needs tokenizer.json and one of {', '.join(MODEL_FILES)}")


def _unit(vectors: Vectors) -> Vectors:
    if not vectors.size or not np.isfinite(vectors).all():
        raise ValueError("a vector is empty or not finite")
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return unit


@contextmanager
def _failures(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime and tokenizers raise plain `Exception`s
        raise Unavailable(f"the embedder {name} failed: {str(error) or type(error).__name__}") from error
