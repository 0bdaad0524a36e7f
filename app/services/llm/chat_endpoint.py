"""One call to an OpenAI-compatible chat endpoint. No other code holds the key."""

import asyncio
import json
import re
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cached_property
from ssl import SSLContext
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2

from app.settings import Settings

CONNECT_SECONDS, REPLY_SECONDS = 10, 300
WATCH_SECONDS = 0.1
LONGEST_QUIET_SECONDS = 24 * 3600
MOST_REPLY_BYTES = 2**20
MOST_TOKENS = 10**7  # A larger count is nonsense.
QUOTED_CHARACTERS = 300
SECRET_PIECE = 4  # A word is not quoted if it shares so many characters in a row with a secret.


class Refusal(Exception):
    """The endpoint made no completion, so the request can be repeated without paying twice."""

    def __init__(self, message: str, status: int | None = None, body: str = "") -> None:
        super().__init__(message)
        self.status = status
        # Some servers report a parameter that they do not know as an error of their own.
        self.is_of_request = status in (400, 413, 422) or (
            status in (500, 501) and "response_format" in body
        )


class HungUp(Refusal):
    """The endpoint took the connection, and closed it without a word."""


class Unanswered(Exception):
    """No whole reply came, but the request may have been paid for."""


class Completion(NamedTuple):
    text: str  # It is empty if the reply was no chat completion.
    prompt_tokens: int = 0
    completion_tokens: int = 0


class ChatEndpoint:
    def __init__(self, url: str, model: str | None = None, key: str | None = None) -> None:
        parts = urlsplit(url)
        self.host, self.model = parts.netloc.rpartition("@")[2], model
        self._url = parts._replace(netloc=self.host, path=_chat_path(parts.path)).geturl()
        self._is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
        self._headers = {"Content-Type": "application/json"}
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        basic = b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        if key or basic:
            self._headers["Authorization"] = f"Bearer {key}" if key else f"Basic {basic}"
        in_query = [value for _, value in parse_qsl(parts.query)]
        self._secrets = [text for text in (key, password or user, basic, *in_query) if text]
        self._quiet_until = 0.0

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        if settings.llm_url is None:
            return None
        key = settings.llm_key and settings.llm_key.get_secret_value()
        return cls(settings.llm_url.get_secret_value(), settings.llm_model, key or None)

    @property
    def quiet_seconds(self) -> float:
        """What is left of the last `Retry-After`. It holds for all pools."""
        return max(self._quiet_until - time.monotonic(), 0)

    def complete(self, request: Mapping[str, Any], abandon: Callable[[], bool]) -> Completion:
        """Send a request, and wait for its reply until `abandon` says otherwise."""
        return asyncio.run(self._watched(json.dumps(request).encode(), abandon))

    @cached_property
    def _tls(self) -> SSLContext:
        return httpx2.create_ssl_context()

    async def _watched(self, content: bytes, abandon: Callable[[], bool]) -> Completion:
        call, end = asyncio.create_task(self._call(content)), time.monotonic() + REPLY_SECONDS
        while not (await asyncio.wait([call], timeout=WATCH_SECONDS))[0]:
            if abandon() or time.monotonic() > end:
                raise Unanswered(f"No reply came from {self.host} in time.")
        return call.result()

    async def _call(self, content: bytes) -> Completion:
        client = httpx2.AsyncClient(
            headers=self._headers,
            verify=self._tls,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            follow_redirects=False,
            trust_env=not self._is_local,
        )
        response, body = None, b""
        # The library's errors can quote the request, so none is passed on as a cause.
        try:
            async with client, client.stream("POST", self._url, content=content) as response:
                async for piece in response.aiter_bytes():
                    if len(body := body + piece) > MOST_REPLY_BYTES:
                        break
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise Refusal(f"{self.host} cannot be reached.{self._quote(str(error))}") from None
        except httpx2.HTTPError:
            if response is None:
                raise HungUp(f"{self.host} closed the connection without a reply.") from None
            if response.is_success:
                raise Unanswered(f"The reply of {self.host} broke off.") from None
        if not response.is_success:
            raise self._refusal(response, body)
        reply = _parsed(body)
        text = _at(reply, "choices", 0, "message", "content")
        counts = (_at(reply, "usage", f"{part}_tokens") for part in ("prompt", "completion"))
        tokens = (n if type(n) is int and 0 <= n <= MOST_TOKENS else 0 for n in counts)
        return Completion(text if isinstance(text, str) else "", *tokens)

    def _refusal(self, response: httpx2.Response, body: bytes) -> Refusal:
        status, reply = response.status_code, _parsed(body)
        quiet = min(_retry_seconds(response.headers.get("Retry-After", "")), LONGEST_QUIET_SECONDS)
        self._quiet_until = max(self._quiet_until, time.monotonic() + quiet)
        places = (_at(reply, "error", "message"), _at(reply, "error"), _at(reply, "message"))
        words = self._quote(next((text for text in places if isinstance(text, str)), ""))
        if status in (401, 403):  # Their text often has a part of the key.
            words = " Check FEWLABEL_LLM_KEY."
        elif status == 404:
            words += " Check FEWLABEL_LLM_URL and FEWLABEL_LLM_MODEL."
        elif status < 400:
            words = " Redirects are not followed, so give FEWLABEL_LLM_URL the final address."
        message = f"{self.host} answered with status {status}.{words}"
        return Refusal(message, status, body.decode(errors="replace"))

    def _quote(self, text: str) -> str:
        """A sentence with another program's words, less any that resemble a secret."""
        pieces = {
            secret[at : at + SECRET_PIECE]
            for secret in self._secrets
            for at in range(max(len(secret) - SECRET_PIECE, 0) + 1)
        }
        words = text.split()[:QUOTED_CHARACTERS]
        kept = (w if w.isprintable() and not any(p in w for p in pieces) else "…" for w in words)
        return f" The reason given: “{' '.join(kept)[:QUOTED_CHARACTERS]}”" if words else ""


def _chat_path(path: str) -> str:
    path = path.rstrip("/")
    if path.endswith("/chat/completions"):
        return path
    return path + ("" if re.search(r"/v\d", path) else "/v1") + "/chat/completions"


def _retry_seconds(header: str) -> float:
    """`Retry-After` is a number of seconds or a date (RFC 9110, section 10.2.3)."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(header)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
    return 0


def _parsed(body: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(body)


def _at(value: Any, *path: str | int) -> Any:
    """What lies at this path in a JSON value of any shape, or None."""
    with suppress(LookupError, TypeError):
        for step in path:
            value = value[step]
        return value
