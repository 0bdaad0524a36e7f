"""What an error page says. The API's own words are written for programmers."""

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from app.api.problems import ProblemDetails
from app.errors import Forbidden, NotFound

_POOLS = ("/", "Go to your pools")
# What a 404 means, by the name of the part of the address that was not found.
_NOT_FOUND = {
    "secret": (
        "This link no longer works",
        "A link sets a password once, and only within 7 days. If you have set yours, log in with "
        "it. Otherwise, ask an admin for a new link.",
        ("/login", "Log in"),
    ),
    "link": (
        "This link no longer works",
        "A link logs you in once, and only within 10 minutes. For a new one, print pool.url "
        "again in your program.",
        ("/login", "Log in with a password"),
    ),
    "pool_id": (
        "This pool is not here",
        "It was deleted, or you are not one of its annotators.",
        _POOLS,
    ),
    "audit_id": ("This report is not here", "Its pool may have been deleted.", _POOLS),
}


def in_page_words(request: Request, error: Exception, problem: ProblemDetails) -> dict[str, object]:
    """The page's title and text, and the address and the words of the link that leads on."""
    missing = next((name for name in _NOT_FOUND if name in request.path_params), None)
    if isinstance(error, NotFound) and missing:
        title, text, link = _NOT_FOUND[missing]
    elif isinstance(error, HTTPException | RequestValidationError):
        title, text, link = "There is no such page", "Check the address for a slip.", _POOLS
    elif isinstance(error, Forbidden):
        title, text, link = "This page is for admins", "Ask an admin if you need it.", _POOLS
    else:
        title, text, link = "This page cannot be shown now", problem.detail, _POOLS
    return {"title": title, "text": text, "link": link}
