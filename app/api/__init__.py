"""The REST routes. They check who is calling, and leave the work to `app.services`."""

from fastapi import APIRouter

from app.api import (
    account_routes,
    archive_routes,
    audit_routes,
    cost_routes,
    dashboard_routes,
    download_routes,
    goal_routes,
    label_routes,
    llm_routes,
    pool_routes,
    query_routes,
    row_routes,
    user_routes,
)
from app.api.permissions import API
from app.api.problems import PROBLEM_RESPONSES

# By their tag in the OpenAPI document. Routes are tried in order, so the annotators' come first.
_PARTS = {
    "queries": query_routes.router,
    "pools": pool_routes.router,
    "labels": label_routes.router,
    "rows": row_routes.router,
    "insight": dashboard_routes.router,
    "goals": goal_routes.router,
    "costs": cost_routes.router,
    "llm": llm_routes.router,
    "audits": audit_routes.router,
    "downloads": download_routes.router,
    "archives": archive_routes.router,
    "users": user_routes.router,
    "accounts": account_routes.router,
}

router = APIRouter(prefix=API, responses=PROBLEM_RESPONSES)
for tag, part in _PARTS.items():
    router.include_router(part, tags=[tag])
