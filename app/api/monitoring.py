"""A health check, Prometheus metrics and the request log."""

import logging
import time

from fastapi import Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.permissions import ADMINS_ONLY, API, Service
from app.api.problems import PROBLEM_RESPONSES
from app.api.routing import new_router
from app.services.pools import pool_catalog

logger = logging.getLogger("app.requests")
router = new_router(tags=["monitoring"], responses=PROBLEM_RESPONSES)


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "fewlabel_request_seconds",
            "Time to serve a request",
            ["method", "route", "status"],
            registry=registry,
        )
        self.pools = Gauge("fewlabel_pools", "Pools by status", ["status"], registry=registry)
        self.resident = Gauge("fewlabel_resident_pools", "Pools in memory", registry=registry)


class Monitor:
    """Times each request. It records the route and not the path, which can hold a secret."""

    def __init__(self, app: ASGIApp, metrics: Metrics, log: bool) -> None:
        self._app, self._metrics, self._log = app, metrics, log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        finally:
            seconds = time.perf_counter() - start
            method, route = scope["method"], _route_of(scope)
            self._metrics.requests.labels(method, route, status).observe(seconds)
            if self._log:
                fields = {"method": method, "route": route, "status": status, "seconds": seconds}
                logger.info("%s %s %d %.3f s", *fields.values(), extra=fields)


def _route_of(scope: Scope) -> str:
    """FastAPI gives a route's path without the prefix under which it was included."""
    if (route := getattr(scope.get("route"), "path", None)) is None:
        return "other"
    in_api = scope["path"].startswith(scope["root_path"] + API)
    return (API if in_api else "") + str(route).removeprefix(API)


@router.get("/healthz")
def health(context: Service) -> dict[str, str]:
    """200 while the server can read its database."""
    pool_catalog.counts(context)
    return {"status": "ok"}


@router.get(f"{API}/metrics", dependencies=ADMINS_ONLY, response_class=Response)
def metrics(request: Request, context: Service) -> Response:
    """Metrics in Prometheus's text format."""
    kept: Metrics = request.app.state.metrics
    for status, count in pool_catalog.counts(context).items():
        kept.pools.labels(status).set(count)
    kept.resident.set(len(context.pools.loaded()))
    return Response(generate_latest(kept.registry), media_type=CONTENT_TYPE_LATEST)
