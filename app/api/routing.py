"""Every route does its work in a thread, and none on the event loop."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool


class _ThreadedRoute(APIRoute):
    """FastAPI would give a plain function a thread too, but then a second one to check its result.

    Each change of thread costs an annotator time, and that check never waits for anything.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        @wraps(endpoint)
        async def in_thread(**arguments: Any) -> Any:
            return await run_in_threadpool(endpoint, **arguments)

        super().__init__(path, in_thread, **options)


new_router = partial(APIRouter, route_class=_ThreadedRoute)
