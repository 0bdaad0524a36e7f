"""Templates and redirects, under the server's path prefix."""

from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.encoders import jsonable_encoder
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.rounding import percent_down, percent_up
from app.web import assets


def percent(share: float) -> str:
    """A share that someone chose, such as a target, with all its digits."""
    return f"{share * 100:.10g}%"


def bound(share: float, digits: int = 2) -> str:
    """An upper bound. It is rounded up, so that the page never claims more than was shown."""
    return f"{percent_up(share, digits).normalize():f}%"


def least(share: float, digits: int = 2) -> str:
    """A lower bound, which is rounded down."""
    return f"{percent_down(share, digits).normalize():f}%"


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent.parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "percent": percent,
    "bound": bound,
    "least": least,
    "rounded": "{:.1%}".format,
    "number": "{:,}".format,
    "plain": jsonable_encoder,
}


def render(request: Request, page: str, **values: Any) -> Response:
    root = request.scope["root_path"]
    common = {
        "page": page,
        "root": root,
        "static": root + assets.prefix(),
        "me": None,
        "pool": None,
    }
    return HTMLResponse(_templates.get_template(f"{page}.html").render(common | values))


def redirect(request: Request, path: str) -> Response:
    return RedirectResponse(request.scope["root_path"] + path, status_code=303)
