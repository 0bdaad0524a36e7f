"""Errors as RFC 9457 problem details."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.definition.options import in_words
from app.errors import Problem, Refused, TooFrequent, Unauthorized

MEDIA_TYPE = "application/problem+json"
HANDLED = (Problem, HTTPException, RequestValidationError, ClientDisconnect, Exception)


class ProblemDetails(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    reason: str | None = None  # only where an answer or an undo is refused


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": "`detail` names the cause and the cure.",
        "content": {MEDIA_TYPE: {"schema": ProblemDetails.model_json_schema()}},
    }
    for statuses in ("4XX", "5XX")
}
_ROUTING = {
    404: "There is nothing at this address. The routes are listed at /openapi.json.",
    405: "This address does not take that method. The routes are listed at /openapi.json.",
}


def explain(error: Exception) -> tuple[ProblemDetails, Mapping[str, str]]:
    """What to tell the caller of an error, and the headers that go with it."""
    headers: Mapping[str, str] = {}
    match error:
        case Problem():
            status, detail = error.status, str(error)
            if isinstance(error, Unauthorized):
                headers = {"WWW-Authenticate": "Bearer"}
            if isinstance(error, TooFrequent):
                headers = {"Retry-After": str(error.retry_after)}
        case HTTPException():
            status, headers = error.status_code, error.headers or {}
            detail = _ROUTING.get(status, error.detail)
        case RequestValidationError():
            status, detail = 422, _invalid(error)
        case ClientDisconnect():
            status, detail = 400, "The connection ended before the request did. Send it again."
        case _:
            status, detail = 500, "fewlabel met an error. The server's log has the details."
    title, reason = HTTPStatus(status).phrase, error.reason if isinstance(error, Refused) else None
    return ProblemDetails(title=title, status=status, detail=detail, reason=reason), headers


def problem_response(error: Exception) -> Response:
    details, headers = explain(error)
    # json.dumps escapes what cannot be encoded, such as half a surrogate pair in an echoed name.
    body = json.dumps(details.model_dump(exclude_none=True))
    return Response(body, details.status, headers, MEDIA_TYPE)


def _invalid(error: RequestValidationError) -> str:
    errors = error.errors()
    if any(found["type"] == "json_invalid" for found in errors) or isinstance(error.body, bytes):
        return "The body is not JSON. Send a JSON object, with `Content-Type: application/json`."
    return in_words({**found, "loc": found["loc"][1:] or found["loc"]} for found in errors)
