"""What holds for every request, pages included."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.problems import problem_response
from app.errors import Forbidden
from app.settings import Settings

# The key in a request's scope that names its size limit. An admin's upload sets a larger one.
BODY_LIMIT = "fewlabel.body_limit"
HEADERS = {
    # plotly.js writes style attributes, and draws its downloads through data: and blob: images.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guards:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        # A proxy may pass the prefix on or strip it.
        root = scope["root_path"] = self._settings.root_path
        if not f"{scope['path']}/".startswith(f"{root}/"):
            scope["path"] = root + scope["path"]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app, headers = self._app, Headers(scope=scope)
        if scope["method"] not in ("GET", "HEAD", "OPTIONS") and _is_cross_site(headers):
            app = problem_response(
                Forbidden(
                    "A page of another site cannot change anything here. If this is fewlabel's "
                    "own page behind a proxy, have the proxy pass on the Host header."
                )
            )
        await app(scope, self._limited(scope, headers, receive), send_with_headers)

    def _limited(self, scope: Scope, headers: Headers, receive: Receive) -> Receive:
        announced, received = int(headers.get("content-length", 0)), 0

        def check(size: int) -> None:
            limit = scope.get(BODY_LIMIT, "max_json_bytes")
            if size > getattr(self._settings, limit):
                # FastAPI lets no other kind of error out of its reading of a body.
                refusal = self._settings.refusal(limit, "The request has too many bytes")
                raise HTTPException(refusal.status, str(refusal))

        async def limited() -> Message:
            nonlocal received
            check(announced)
            message = await receive()
            check(received := received + len(message.get("body", b"")))
            return message

        return limited


def _is_cross_site(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Browsers send that header only over HTTPS and to localhost. Programs send neither.
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")
