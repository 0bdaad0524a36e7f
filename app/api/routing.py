"""The one path of a request: every route does its work in a thread, and none on the event loop."""

import json
from collections.abc import Callable, Coroutine
from functools import partial, wraps
from inspect import get_annotations
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool

from app.api.permissions import Anyone, Member, Service, check_of

JSON = "application/json"


class _ThreadedRoute(APIRoute):
    """FastAPI would give a plain function a thread too, but then a second one to check its result.

    Each change of thread costs an annotator time, and that check never waits for anything.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        @wraps(endpoint)
        async def in_thread(**arguments: Any) -> Any:
            return await run_in_threadpool(endpoint, **arguments)

        super().__init__(path, in_thread, **options)


class _FrequentRoute(_ThreadedRoute):
    """A route that is called for every row. One thread checks the caller, and does the work too.

    That spares a change of thread and FastAPI's solving of dependencies. A request that is not
    plainly well formed goes FastAPI's way, so every refusal is the same as on other routes.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        """The endpoint takes the context, the caller, the id in its path and a body."""
        service, self._permission, key, body, _ = get_annotations(endpoint).values()
        assert service is Service and self._permission in (Anyone, Member)
        self._endpoint = endpoint
        self._key, self._body = TypeAdapter[int](key), TypeAdapter[Any](body)
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        in_full = super().get_route_handler()

        async def handle(request: Request) -> Response:
            if (given := await self._well_formed(request)) is None:
                return await in_full(request)
            key, body = given
            context, check = request.app.state.context, await check_of(self._permission, request)
            result = await run_in_threadpool(lambda: self._endpoint(context, check(key), key, body))
            return Response(result.model_dump_json(), media_type=JSON)

        return handle

    async def _well_formed(self, request: Request) -> tuple[int, Any] | None:
        (key,), sent = request.path_params.values(), await request.body()
        if sent and request.headers.get("content-type") != JSON:
            return None
        try:
            body = json.loads(sent) if sent else None
            return self._key.validate_python(key), self._body.validate_python(body)
        except (ValueError, RecursionError):
            return None


new_router = partial(APIRouter, route_class=_ThreadedRoute)


def frequent(router: APIRouter, method: str, path: str) -> Callable[[Callable[..., Any]], None]:
    """A decorator like the router's own, for a route that is called for every row."""
    return partial(
        router.add_api_route, path, methods=[method], route_class_override=_FrequentRoute
    )
