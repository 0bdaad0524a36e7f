"""HTTP: requests, uploads and downloads, with a retry wherever that cannot do a thing twice."""

import io
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import tenacity

from fewlabel.error import Error
from fewlabel.progress import Progress

Result = TypeVar("Result")

ATTEMPTS = 7
FIRST_PAUSE = 0.25  # It doubles, so a server has 16 seconds to come back.
LONGEST_PAUSE = 60
_TIMEOUT = httpx2.Timeout(600, connect=10)
# The server reads a whole upload, and labels a whole export, before it sends the first row.
_FILE_TIMEOUT = httpx2.Timeout(3600, connect=10)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
_PASSING = (502, 503, 504)
_IN_DOUBT = "The server may have done it all the same, so look before you try again."


class Connection:
    def __init__(self, url: str, token: str, progress: bool | None) -> None:
        self.url = url.strip().rstrip("/").removesuffix("/api/v1")
        address = httpx2.URL(self.url)
        if address.scheme not in ("http", "https") or not address.host:
            raise ValueError(f"The address must be like http://127.0.0.1:8000, not {url!r}.")
        if not (token := token.strip()) or not (token.isascii() and token.isprintable()):
            raise ValueError("The token must be one line of ASCII characters, and not empty.")
        self._wants_progress = progress
        self._http = httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=_TIMEOUT,
            # A proxy that the environment names cannot reach this machine's loopback address.
            mounts={f"all://{host}": None for host in ("127.0.0.1", "localhost", "[::1]")},
        )
        self.after_close: Callable[[], None] = lambda: None

    def close(self) -> None:
        self._http.close()
        self.after_close()

    def progress(self) -> Progress:
        return Progress(self._wants_progress)

    def call(
        self,
        method: str,
        path: str,
        json: Any = None,
        params: Mapping[str, Any] | None = None,
        *,
        repeatable: bool = False,
    ) -> Any:
        """The reply's JSON, or its bytes if it is something else."""

        def attempt() -> Any:
            return _content(self._http.request(method, path, json=json, params=_given(params)))

        return self._with_retries(attempt, repeatable or method == "GET")

    def items(self, path: str, params: Mapping[str, Any] | None = None) -> Iterator[dict[str, Any]]:
        """Every item of a list, which comes a page at a time."""
        cursor, limit = "", 100
        while cursor is not None:
            window = {"cursor": cursor or None, "limit": limit}
            page = self.call("GET", path, params={**(params or {}), **window})
            yield from page["items"]
            cursor, limit = page["next_cursor"], 1_000

    def upload(
        self, path: str, files: Mapping[str, Path], fields: Mapping[str, Any], method: str = "POST"
    ) -> Any:
        def attempt() -> Any:
            with ExitStack() as stack:
                form = _opened(files, stack, stack.enter_context(self.progress()))
                return _content(
                    self._http.request(method, path, data=fields, files=form, timeout=_FILE_TIMEOUT)
                )

        return self._with_retries(attempt, repeatable=False)

    def download(
        self,
        path: str,
        target: Path,
        params: Mapping[str, Any] | None = None,
        files: Mapping[str, Path] | None = None,
        fields: Mapping[str, Any] | None = None,
    ) -> Mapping[str, str]:
        """Save a reply whole or not at all, and return its headers. `files` must not be stored."""
        if not target.parent.is_dir():
            raise FileNotFoundError(f"There is no folder {str(target.parent)!r} to save into.")
        part = target.with_name(f".fewlabel-{secrets.token_hex(8)}.part")

        def attempt() -> Mapping[str, str]:
            with ExitStack() as stack:
                file = stack.enter_context(part.open("wb"))
                progress = stack.enter_context(self.progress())
                request = self._http.stream(
                    "POST" if files else "GET",
                    path,
                    params=_given(params),
                    data=fields,
                    files=_opened(files, stack, progress) if files else None,
                    timeout=_FILE_TIMEOUT,
                )
                response = stack.enter_context(request)
                _check(response)
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    progress.show(f"Downloading: {file.tell() / 1e6:,.1f} MB")
                return response.headers

        try:
            headers = self._with_retries(attempt, repeatable=True)
            part.replace(target)
        finally:
            part.unlink(missing_ok=True)
        return headers

    def _with_retries(self, attempt: Callable[[], Result], repeatable: bool) -> Result:
        if self._http.is_closed:
            raise Error("This client is closed. Use its pools inside its `with`, or open another.")
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(partial(_may_retry, repeatable)),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_pause,
            reraise=True,
        )
        try:
            return retrying(attempt)
        except httpx2.HTTPStatusError as error:
            raise _refusal(error.response, repeatable) from None
        except httpx2.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            if isinstance(error, _NEVER_SENT):
                raise Error(f"Cannot reach {self.url}: {cause}. Is the server running?") from error
            cure = "Try again." if repeatable else _IN_DOUBT
            raise Error(f"The connection to {self.url} broke: {cause}. {cure}") from error


def _may_retry(repeatable: bool, error: BaseException) -> bool:
    if isinstance(error, httpx2.HTTPStatusError):
        # The server refuses a caller who is too quick before it does anything else.
        status = error.response.status_code
        return status == 429 or (repeatable and status in _PASSING)
    return isinstance(error, httpx2.TransportError if repeatable else _NEVER_SENT)


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, httpx2.HTTPStatusError):
        with suppress(KeyError, ValueError):
            return min(max(int(error.response.headers["retry-after"]), 0), LONGEST_PAUSE)
    return FIRST_PAUSE * 2.0 ** (state.attempt_number - 1)


def _check(response: httpx2.Response) -> None:
    # No route replies with a page, so one must be from something else, such as a proxy's login.
    if not response.is_success or "text/html" in response.headers.get("content-type", ""):
        response.read()
        raise httpx2.HTTPStatusError("", request=response.request, response=response)


def _content(response: httpx2.Response) -> Any:
    _check(response)
    is_json = response.headers.get("content-type", "").startswith("application/json")
    return (response.json() if is_json else response.content) if response.content else None


def _refusal(response: httpx2.Response, repeatable: bool) -> Error:
    status = response.status_code
    with suppress(ValueError, LookupError, TypeError):
        problem = response.json()
        return Error(str(problem["detail"]), status, problem.get("reason"))
    if "location" in response.headers:
        cure = f"It redirects to {response.headers['location']}. Give the server's final address."
    elif status in _PASSING and not repeatable:
        cure = _IN_DOUBT
    else:
        cure = "Check the address, and any proxy on the way."
    said = f"{status} {response.reason_phrase}".strip()
    return Error(f"{response.url.path} got a reply that is not fewlabel's: {said}. {cure}", status)


def _given(params: Mapping[str, Any] | None) -> dict[str, Any] | None:
    return {name: value for name, value in (params or {}).items() if value is not None} or None


class _ShownFile(io.FileIO):
    """A file that shows how much of it has been read."""

    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(path)
        self._size, self._progress = path.stat().st_size, progress

    def read(self, size: int | None = -1, /) -> bytes:
        chunk = super().read(size)
        if (sent := self.tell()) < self._size:
            self._progress.show(f"Uploading {self._size / 1e6:,.1f} MB", sent / self._size)
        else:
            self._progress.show("The server is reading the file", at_once=True)
        return chunk


def _opened(files: Mapping[str, Path], stack: ExitStack, progress: Progress) -> dict[str, Any]:
    return {
        field: (path.name, stack.enter_context(_ShownFile(path, progress)))
        for field, path in files.items()
    }
