"""A short way for the two requests that come with every row: for a query, and with its answer.

FastAPI's routing, its solving of dependencies and a thread for the caller's check cost as much as
the work itself. Here one thread checks the caller and runs the route's own function. A request that
is not plainly well formed goes on to FastAPI, so it is refused as on any other route.
"""

import json
from inspect import get_annotations, unwrap
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api import query_routes
from app.api.permissions import API, Anyone, Member, Service, check_of
from app.api.problems import problem_response
from app.errors import Problem

FREQUENT = (query_routes.take_queries, query_routes.answer_query)
JSON = "application/json"


class _Frequent:
    """A route whose function takes the context, the caller, the id in its path and a body."""

    def __init__(self, route: APIRoute) -> None:
        self.route, self._work = route, unwrap(route.endpoint)
        service, self._permission, key, body, _result = get_annotations(self._work).values()
        assert service is Service and self._permission in (Anyone, Member)
        assert not route.dependencies, "they would not be run"
        self._key, self._body = TypeAdapter[int](key), TypeAdapter[Any](body)

    async def respond(self, request: Request, key_text: str) -> Response | None:
        """None if the request is not plainly well formed."""
        sent = await request.body()
        if sent and request.headers.get("content-type") != JSON:
            return None
        try:
            key = self._key.validate_python(key_text)
            body = self._body.validate_python(json.loads(sent) if sent else None)
        except (ValueError, RecursionError):
            return None
        context, check = request.app.state.context, await check_of(self._permission, request)
        result = await run_in_threadpool(lambda: self._work(context, check(key), key, body))
        return Response(result.model_dump_json(), media_type=JSON)


class ShortPath:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._by_method = {
            method: _Frequent(route)
            for route in query_routes.router.routes
            if isinstance(route, APIRoute) and unwrap(route.endpoint) in FREQUENT
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        frequent, found = self._by_method.get(scope.get("method", "")), None
        if frequent and scope["path"].startswith(prefix := scope["root_path"] + API):
            found = frequent.route.path_regex.match(scope["path"].removeprefix(prefix))
        if not (frequent and found):
            await self._app(scope, receive, send)
            return
        scope["route"], request = frequent.route, Request(scope, receive)
        try:
            response = await frequent.respond(request, found[1])
        except (Problem, HTTPException, ClientDisconnect) as error:
            response = problem_response(error)

        async def body_again() -> Message:
            """FastAPI reads it once, and these routes stream no reply."""
            return {"type": "http.request", "body": await request.body()}

        await (response or self._app)(scope, body_again, send)
