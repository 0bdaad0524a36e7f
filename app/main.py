"""The web application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Request, Response

from app import api, web
from app.api import monitoring
from app.api.guards import Guards
from app.api.problems import HANDLED, problem_response
from app.api.short_path import ShortPath
from app.services.context import Context

# Requests that wait for one busy pool must leave threads for the others.
THREADS = 256


def create_app(context: Context) -> FastAPI:
    # FastAPI's own documentation pages are off: they load scripts from another host.
    app = FastAPI(
        title="fewlabel",
        version=version("fewlabel"),
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
        exception_handlers=dict.fromkeys(HANDLED, _respond),
    )
    app.state.context, app.state.metrics = context, monitoring.Metrics()
    app.add_middleware(ShortPath)
    app.add_middleware(Guards, context.settings)
    app.add_middleware(monitoring.Monitor, app.state.metrics, context.settings.log_requests)
    app.include_router(api.router)
    app.include_router(monitoring.router)
    web.add_pages(app)
    return app


@asynccontextmanager
async def _lifespan(_app: FastAPI) -> AsyncIterator[None]:
    current_default_thread_limiter().total_tokens = THREADS
    yield


async def _respond(request: Request, error: Exception) -> Response:
    path = request.scope["path"].removeprefix(request.scope["root_path"])
    wants_page = "text/html" in request.headers.get("accept", "") and not path.startswith("/api/")
    return web.error_page(request, error) if wants_page else problem_response(error)
