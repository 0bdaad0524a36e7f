"""The labels' shares, and the price of a recall target."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from app.api.permissions import ADMINS_ONLY, Id, Service
from app.api.routing import new_router
from app.definition.fields import Name, Strict, Whole
from app.services.results import pool_shares, recall_prices
from app.services.results.pool_shares import LabelShares
from app.services.results.recall_prices import RecallPrices

router = new_router(dependencies=ADMINS_ONLY)

Recall = Annotated[float, Field(gt=0, lt=1)]


class PlannedSearch(Strict):
    rows: Whole
    expected: Whole
    target_recall: Recall | None = None
    confidence: float = Field(0.95, ge=0.5, lt=1)


class PoolSearch(Strict):
    label: Name | None = None
    expected: Whole | None = None
    target_recall: Recall | None = None


@router.get("/pools/{pool_id}/shares")
def read_shares(context: Service, pool_id: Id) -> LabelShares:
    """Each label's share of the rows. It is an estimate until an audit supports it."""
    return pool_shares.shares(context, pool_id)


@router.get("/recall-prices")
def price_planned_search(given: Annotated[PlannedSearch, Query()]) -> RecallPrices:
    """The least audit for each recall target, for so many rows and `expected` rows with a label."""
    return recall_prices.of_counts(
        given.rows, given.expected, given.confidence, given.target_recall
    )


@router.get("/pools/{pool_id}/recall-prices")
def price_search(
    context: Service, pool_id: Id, given: Annotated[PoolSearch, Query()]
) -> RecallPrices:
    """The least audit for each recall target, for one of the pool's labels."""
    return recall_prices.of_pool(context, pool_id, given.label, given.expected, given.target_recall)
