"""Static files. Their address holds a digest, so browsers keep them until they change."""

from functools import cache
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from fastapi import FastAPI, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

OWN = Path(__file__).parent.parent / "static"
PLOTLY = distribution("plotly")
MEDIA_TYPES = {
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}


class _Immutable(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        # Browsers refuse a script or a style of any other type, and the system's list of types,
        # which would decide, is wrong on some machines.
        if media_type := MEDIA_TYPES.get(Path(path).suffix):
            response.headers["Content-Type"] = media_type
        return response


@cache
def prefix() -> str:
    digest = sha256(PLOTLY.version.encode())
    for file in sorted(OWN.rglob("*.*")):
        digest.update(file.name.encode() + file.read_bytes())
    return f"/static/{digest.hexdigest()[:12]}"


def mount(app: FastAPI) -> None:
    plotly = str(PLOTLY.locate_file("plotly/package_data"))
    app.mount(f"{prefix()}/plotly", _Immutable(directory=plotly))
    app.mount(prefix(), _Immutable(directory=OWN))
