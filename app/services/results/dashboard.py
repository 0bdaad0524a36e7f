"""What the dashboard draws: the learner's state, the split of rows, the tree and the map."""

from typing import Any

import numpy as np
from pydantic import BaseModel

from app.arrays import UNKNOWN
from app.definition.label_set import LabelSet
from app.learners.clusters import outline
from app.learners.events import Estimate
from app.services.context import Context
from app.services.results import current_labels
from app.services.results.current_labels import SOURCE_NAMES

MAP_ROWS = 1_500


class ClassCount(BaseModel):
    label_id: int | None  # None: rows of which nothing is known yet
    rows: int
    sources: dict[str, int]


class Overview(BaseModel):
    classes: list[ClassCount]
    estimates: list[Estimate]
    open: int
    skipped: int
    conflicts: int


class Cluster(BaseModel):
    node: int
    parent: int | None
    size: int
    label_id: int | None
    purity: float
    answers: int
    error_estimate: float


class ClusterTree(BaseModel):
    nodes: list[Cluster]


class Map(BaseModel):
    rows: list[int]
    x: list[float]
    y: list[float]
    label_ids: list[int | None]


def learner(context: Context, pool_id: int) -> dict[str, Any]:
    with context.pools[pool_id].learner() as (state, loop):
        described, definition = loop.strategy.describe(), state.definition
    if "clusters" in described:
        clusters = [_named(cluster, definition.labels) for cluster in described["clusters"]]
        described = described | {"clusters": clusters}
    return {"strategy": definition.options.strategy, **described}


def overview(context: Context, pool_id: int) -> Overview:
    pool = context.pools[pool_id]
    snapshot = current_labels.recent(pool)
    labeling, labels = snapshot.labeling, snapshot.definition.labels
    kinds = len(SOURCE_NAMES)
    cells = (labeling.labels.astype(np.int64) - UNKNOWN) * kinds + labeling.sources
    counts = np.bincount(cells, minlength=(len(labels) + 1) * kinds).reshape(-1, kinds).tolist()
    classes = [
        ClassCount(
            label_id=_id(labels, number),
            rows=sum(by_source),
            sources=dict(zip(SOURCE_NAMES, by_source, strict=True)),
        )
        for number, by_source in enumerate(counts, start=UNKNOWN)
        if number != UNKNOWN or any(by_source)
    ]
    with pool.held() as state:
        ledger = state.history.ledger
        return Overview(
            classes=classes,
            estimates=state.history.estimates,
            open=len(ledger.open),
            skipped=len(ledger.skipped),
            conflicts=len(ledger.disputed),
        )


def tree(context: Context, pool_id: int) -> ClusterTree:
    pool = context.pools[pool_id]
    while True:
        snapshot = current_labels.recent(pool)
        with pool.learner() as (state, loop):
            if state.definition is snapshot.definition:
                pruning = [
                    cluster["node"] for cluster in loop.strategy.describe().get("clusters", [])
                ]
                ledger, labels = state.history.ledger, snapshot.labeling.labels
                nodes = outline(loop.geometry.tree, ledger, labels, pruning)
                break
    return ClusterTree(
        nodes=[
            Cluster(**node, label_id=_id(snapshot.definition.labels, node["label"]))
            for node in nodes
        ]
    )


def flat(context: Context, pool_id: int) -> Map:
    from app.geometry.flat_map import flat_map

    pool = context.pools[pool_id]
    snapshot = current_labels.recent(pool)
    with pool.held() as state:
        cache = state.cache
    with pool.mapping:
        if cache.get("map of") is not snapshot.geometry:
            cache["map"] = flat_map(
                snapshot.geometry, MAP_ROWS, snapshot.definition.options.seed or 0
            )
            cache["map of"] = snapshot.geometry
        rows, places = cache["map"]
    x, y = places.astype(np.float64).round(3).T.tolist()
    numbers = snapshot.labeling.labels[rows].tolist()
    ids = [_id(snapshot.definition.labels, number) for number in numbers]
    return Map(rows=rows.tolist(), x=x, y=y, label_ids=ids)


def _id(labels: LabelSet, number: int | None) -> int | None:
    return label.id if (label := labels.at(number)) else None


def _named(cluster: dict[str, Any], labels: LabelSet) -> dict[str, Any]:
    label = labels.at(cluster["label"])
    counts = {labels.labels[number].name: n for number, n in cluster["counts"].items() if n}
    return cluster | {"label": label.name if label else None, "counts": counts}
