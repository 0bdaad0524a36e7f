"""What an admin can see of a pool's learner and team."""

from typing import Any

from app.api.permissions import ADMINS_ONLY, Id, Paged, Service
from app.api.routing import new_router
from app.services.labeling import responses
from app.services.labeling.responses import OpenQuestion
from app.services.paging import Page
from app.services.people import team
from app.services.people.team import Team
from app.services.results import dashboard, discovery
from app.services.results.dashboard import ClusterTree, Map, Overview
from app.services.results.discovery import Discovery

router = new_router(prefix="/pools/{pool_id}", dependencies=ADMINS_ONLY)


@router.get("/learner")
def read_learner(context: Service, pool_id: Id) -> dict[str, Any]:
    """The strategy's state."""
    return dashboard.learner(context, pool_id)


@router.get("/overview")
def read_overview(context: Service, pool_id: Id) -> Overview:
    """Rows by class and source, the estimate over time, and the lengths of the queues."""
    return dashboard.overview(context, pool_id)


@router.get("/discovery")
def read_discovery(context: Service, pool_id: Id) -> Discovery:
    """The share of kinds not yet seen, unexplored clusters, and labels that might be merged."""
    return discovery.discovery(context, pool_id)


@router.get("/tree")
def read_tree(context: Service, pool_id: Id) -> ClusterTree:
    """The largest clusters, parents first."""
    return dashboard.tree(context, pool_id)


@router.get("/map")
def read_map(context: Service, pool_id: Id) -> Map:
    """A sample of rows, placed in the plane."""
    return dashboard.flat(context, pool_id)


@router.get("/team")
def read_team(context: Service, pool_id: Id) -> Team:
    """Each person's count, pace and agreement."""
    return team.team(context, pool_id)


@router.get("/conflicts")
def list_conflicts(context: Service, pool_id: Id, window: Paged) -> Page[OpenQuestion]:
    """Rows on which annotators differ, and no admin has ruled."""
    return responses.conflicts(context, pool_id, window)


@router.get("/skips")
def list_skips(context: Service, pool_id: Id, window: Paged) -> Page[OpenQuestion]:
    """Rows that were skipped and have no answer, with the notes."""
    return responses.skips(context, pool_id, window)
