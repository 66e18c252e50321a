"""Calls a chat-completions endpoint, in the form that it accepts."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import msgspec
import openai
from msgspec import Struct
from msgspec.structs import replace

from factbus.errors import Invalid, Unavailable
from language.model.prompt import PROBE, Prompt
from language.model.reply import Unusable
from runtime.pages import read_up_to
from runtime.settings import Settings

_MAX_PAUSE = 900
_MAX_REPLY_BYTES = 2 * 2**20
_REFUSALS = frozenset({400, 403, 413, 422})
_INPUT_FAULTS = ("context_length_exceeded", "content_filter")
_ADVICE = {
    401: "check OPENAI_API_KEY or OPENROUTER_API_KEY",
    402: "the account is out of credit",
    404: "check FACTBUS_MODEL, and that OPENAI_BASE_URL ends as the provider says, usually in /v1",
    429: "a rate limit or quota was reached; lower FACTBUS_MODEL_CALLS or raise the quota",
}


class _TimedOut(Unavailable):
    """The endpoint did not answer in time."""


class _ServerError(Unavailable):
    """The endpoint answered 500."""


class _Refused(Exception):
    """The endpoint refused a request, for its parameters or for its text."""


class _Form(Struct, frozen=True):
    """The optional parameters that are sent."""

    format: str | None = None
    temperature: bool = False
    limit: str | None = None


# Best first. `max_tokens` leads because those who dislike it say so, while its successor can be ignored.
_OPTIONS: dict[str, list[Any]] = {
    "format": ["json_schema", "object_with_schema", "json_object"],
    "temperature": [True],
    "limit": ["max_tokens", "max_completion_tokens"],
}


class Provider:
    def __init__(self, settings: Settings, on_usage: Callable[[int, int], None]) -> None:
        self._settings = settings
        self._on_usage = on_usage
        self._client = openai.AsyncOpenAI(
            base_url=settings.model_url and _checked(settings.model_url.strip()),
            api_key=(settings.model_key or "").strip() or "none",  # local servers need no key; the SDK does
            max_retries=0,
            timeout=None,  # ours covers the whole call, so a reply that trickles cannot outlast it
            http_client=openai.DefaultAioHttpClient(event_hooks={"response": [_read_the_start]}),
        )
        self._form = _Form(**{name: choices[0] for name, choices in _OPTIONS.items()})
        self._negotiating = asyncio.Lock()
        self._proven: set[_Form] = set()
        self._paused_until = 0.0

    @property
    def pause(self) -> float:
        """Seconds until the provider's Retry-After has passed."""
        return max(0.0, self._paused_until - time.monotonic())

    async def complete(self, prompt: Prompt) -> str:
        """The model's whole reply. Raises `Unusable` if this input is at fault, else `Unavailable`."""
        try:
            return await self._complete(prompt)
        except _TimedOut as error:
            # A model that loops on one input would hold up its audience for ever. A dead one fails the check.
            await self.check()
            raise Unusable(str(error)) from None

    async def _complete(self, prompt: Prompt) -> str:
        form = self._form
        with suppress(_Refused):
            return _content(await self._call(prompt, form))
        await self._negotiate(form)
        # If the form is sound, the room asked for the reply may be more than this model has.
        form = replace(form, limit=None) if self._form == form else self._form
        try:
            return _content(await self._call(prompt, form))
        except _Refused as refusal:
            raise Unusable(f"the provider refused this message ({refusal})") from None

    async def check(self) -> None:
        await self._negotiate(self._form)

    async def close(self) -> None:
        await self._client.close()

    async def _negotiate(self, tried: _Form) -> None:
        """Finds a form that works. Providers word their refusals in every way, so tiny calls decide."""
        if self._form != tried or await self._accepts(tried):
            return
        async with self._negotiating:
            if self._form == tried:
                self._form = await self._richest_form()

    async def _richest_form(self) -> _Form:
        form = _Form()
        try:
            await self._call(PROBE, form)
        except _Refused as refusal:
            raise Unavailable(
                f"the model endpoint refuses even a plain request ({refusal}): "
                "check FACTBUS_MODEL, the API key and the account's credit"
            ) from None
        for name, choices in _OPTIONS.items():
            for choice in choices:
                if await self._accepts(richer := replace(form, **{name: choice})):
                    form = richer
                    break
        return form

    async def _accepts(self, form: _Form) -> bool:
        try:
            await self._call(PROBE, form)
        except _Refused:
            return False
        return True

    async def _call(self, prompt: Prompt, form: _Form) -> dict[str, Any]:
        """The first choice of one completion."""
        body: dict[str, Any] = {"model": self._settings.model, "messages": prompt.messages}
        if form.format == "object_with_schema":  # as llama-cpp-python takes it
            body["response_format"] = {"type": "json_object", "schema": prompt.schema}
        elif form.format:
            body["response_format"] = {"type": form.format}
        if form.format == "json_schema":
            body["response_format"]["json_schema"] = {
                "name": "facts",
                "strict": True,
                "schema": prompt.schema,
            }
        if form.temperature:
            body["temperature"] = 0
        if form.limit:
            body[form.limit] = prompt.limit
        try:
            raw = await self._post(body)
        except _ServerError:
            # Some servers fail on a format that they do not know. One that is down fails on a plain request too.
            if form.format and form not in self._proven:
                raise _Refused("HTTP 500") from None
            raise
        self._proven.add(form)
        if len(raw) > _MAX_REPLY_BYTES:
            self._count(None)
            return {"message": {}, "finish_reason": "length"}
        reply = _json(raw)
        match reply:
            case {"error": error} | {"choices": [{"error": error}, *_]} if error:
                raise _failure(200, error)
            case {"choices": [{"finish_reason": "error"}, *_]}:
                raise _failure(200, None)
            case {"choices": [{"message": dict()} as choice, *_]}:
                self._count(reply)
                return dict(choice)
        raise Unavailable("the model endpoint's answer is not a chat completion: check OPENAI_BASE_URL")

    async def _post(self, body: dict[str, Any]) -> bytes:
        if self.pause:
            raise Unavailable(f"the model endpoint asked for a pause; {self.pause:.0f} s are left")
        timeout = self._settings.model_timeout
        try:
            async with asyncio.timeout(timeout):
                # Bytes in and out skip the SDK's models, which cost CPU and validate nothing.
                return await self._client.post(
                    "/chat/completions", cast_to=bytes, content=msgspec.json.encode(body)
                )
        except TimeoutError:
            raise _TimedOut(
                f"the model did not answer in {timeout:g} s: check it, or raise FACTBUS_MODEL_TIMEOUT"
            ) from None
        except openai.APIStatusError as error:
            if error.status_code not in _REFUSALS:
                pause = _retry_after(error.response.headers)
                self._paused_until = max(self._paused_until, time.monotonic() + pause)
            raise _failure(error.status_code, error.body) from None
        except ValueError:  # its text would repeat the header
            raise Unavailable(
                "OPENAI_API_KEY or OPENAI_BASE_URL holds a stray character: paste it again"
            ) from None
        except openai.OpenAIError:
            raise Unavailable("the model endpoint cannot be reached: check it, and OPENAI_BASE_URL") from None

    def _count(self, reply: object) -> None:
        match reply:
            case {"usage": {"prompt_tokens": int(prompt), "completion_tokens": int(completion)}}:
                self._on_usage(max(prompt, 0), max(completion, 0))
            case _:
                self._on_usage(0, 0)


async def _read_the_start(response: Any) -> None:
    """The SDK would read any reply whole, an error's too, unless it finds it already read."""
    async with aclosing(response.aiter_bytes()) as chunks:
        response._content = await read_up_to(chunks, _MAX_REPLY_BYTES)
    await response.aclose()


def _checked(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    raise Invalid("OPENAI_BASE_URL must look like https://host/v1 or http://host:port/v1")


def _json(body: bytes) -> object:
    try:
        return json.loads(body.decode(errors="replace"))  # msgspec would refuse half an emoji
    except (ValueError, RecursionError):
        return None


def _content(choice: dict[str, Any]) -> str:
    message, finish = choice["message"], choice.get("finish_reason")
    if finish == "length":
        raise Unusable("the model's reply was cut off")
    if finish == "content_filter" or message.get("refusal"):
        raise Unusable("the model declined this message")
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(
            str(p.get("text")) for p in content if isinstance(p, dict) and p.get("type") == "text"
        )
    if not isinstance(content, str) or not content:
        raise Unusable("the model's reply was empty")
    return content


def _failure(status: int, error: object) -> Exception:
    """Names the status and the provider's code, but not its prose, which can repeat the text or the key."""
    cause = "an error inside HTTP 200" if status == 200 else f"HTTP {status}"
    match error:
        case {"code": int(inner)} if status == 200:
            status = inner
            cause += f", {inner}"
        case {"code": str(code)} | {"type": str(code)} if re.fullmatch(r"[a-z_]{3,40}", code):
            cause += f", {code}"
    if status in _REFUSALS or cause.endswith(_INPUT_FAULTS):
        return _Refused(cause)
    failure = _ServerError if status == 500 else Unavailable
    return failure(f"the model endpoint answered {cause}: {_ADVICE.get(status, 'check the provider')}")


def _retry_after(headers: Mapping[str, str]) -> float:
    value = headers.get("retry-after", "0")
    try:
        seconds = (
            float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
        )
    except (ValueError, OverflowError):
        return 0
    return min(seconds, _MAX_PAUSE)
