"""The pages. They are thin shells whose scripts use the REST API."""

from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response

from app.api.problems import explain
from app.errors import Unauthorized
from app.web import assets, pages
from app.web.error_words import in_page_words
from app.web.rendering import redirect, render


def add_pages(app: FastAPI) -> None:
    """Add the pages and their static files."""
    app.include_router(pages.router, include_in_schema=False)
    assets.mount(app)


def error_page(request: Request, error: Exception) -> Response:
    """The response to an error outside the API. Someone not logged in is sent to log in."""
    if isinstance(error, Unauthorized):
        path = quote(request.scope["path"].removeprefix(request.scope["root_path"]))
        here = f"{path}?{request.url.query}".removesuffix("?")
        return redirect(request, "/login" if here == "/" else f"/login?{urlencode({'next': here})}")
    problem, headers = explain(error)
    response = render(request, "error", **in_page_words(request, error, problem))
    response.status_code = problem.status
    response.headers.update(headers)
    return response
