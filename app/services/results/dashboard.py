"""What the dashboard draws: the learner's state, the split of rows, the tree and the map."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel

from app.arrays import UNKNOWN, Floats, Ints
from app.definition.label_set import LabelSet
from app.definition.pool_definition import PoolDefinition
from app.geometry.geometry import column_view
from app.learners.clusters import outline
from app.learners.estimate.model_accuracy import Accuracy, accuracy_of
from app.learners.knowledge import RowState, Source
from app.learners.loop import Loop
from app.learners.registry import load
from app.runtime.claim_views import EstimateView
from app.runtime.owner import PoolOwner
from app.runtime.pool_state import PoolState
from app.services.context import Context
from app.services.results import current_labels, given_labels, search_progress
from app.services.results.current_labels import SOURCE_NAMES, LabeledPool
from app.services.results.given_labels import ImportedLabels
from app.services.results.search_progress import FoundPoint

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel

MAP_ROWS = 1_500


class ClassCount(BaseModel):
    label_id: int | None  # None stands for the rows that have no label yet.
    rows: int
    sources: dict[str, int]


class OtherModel(BaseModel):
    source: str
    name: str
    predicted: int
    estimate: Accuracy | None  # of the share that it has right, once there are some answers


class Overview(BaseModel):
    classes: list[ClassCount]
    sources: dict[str, int]  # How many rows have their labels from each.
    estimates: list[EstimateView]
    open: int
    skipped: int
    conflicts: int
    models: list[OtherModel]
    imported: ImportedLabels | None
    found: list[FoundPoint] | None  # With `find`, the rows found against the answers.


class Cluster(BaseModel):
    node: int
    parent: int | None
    size: int
    label_id: int | None
    purity: float
    answers: int
    error_estimate: float  # from the random draws alone, which only `dh` makes in every cluster
    expected_error: float | None  # from the confidences of its labels; None before it has any


class ClusterTree(BaseModel):
    nodes: list[Cluster]


class Map(BaseModel):
    rows: list[int]
    x: list[float]
    y: list[float]
    label_ids: list[int | None]  # Of a row's several labels, this has the commonest on the map.


def learner(context: Context, pool_id: int) -> dict[str, Any]:
    described, definition, model = context.pools[pool_id].read_with_loop(
        lambda state, loop: (loop.strategy.describe(), state.definition, loop.model)
    )
    has_company = definition.table.has_images and definition.layout.features
    if (definition.text_columns or has_company) and definition.vector_dimensions is None:
        described = described | {"views": _views(definition, model)}
    if "clusters" in described:
        clusters = [_named(cluster, definition.labels) for cluster in described["clusters"]]
        described = described | {"clusters": clusters}
    return {"strategy": definition.options.strategy, **described}


def _views(definition: PoolDefinition, model: "Model | SetModel | None") -> list[dict[str, Any]]:
    """The weight of each view in the stack that was fitted last."""
    weights = load("app.learners.models.members:view_weights")(model.basis) if model else {}
    columns = {column_view(at): name for at, name in enumerate(definition.text_columns)}
    return [
        {"name": name, "column": columns.get(name), "weight": weight}
        for name, weight in weights.items()
    ]


def overview(context: Context, pool_id: int) -> Overview:
    pool = context.pools[pool_id]
    now = current_labels.recent(pool)
    labeling, labels = now.counted, now.definition.labels
    by_source = [labeling.labels[labeling.sources == source] for source in Source]
    counts = np.transpose([[np.sum(of == UNKNOWN), *labeling.task.totals(of)] for of in by_source])
    classes = [
        ClassCount(
            label_id=labels.id_at(number),
            rows=sum(line),
            sources=dict(zip(SOURCE_NAMES, line, strict=True)),
        )
        for number, line in enumerate(counts.tolist(), start=UNKNOWN)
        if number != UNKNOWN or any(line)
    ]
    models, imported = _other_models(pool, now), given_labels.counts(pool, now)
    found = None
    if (sought := now.definition.sought) is not None:
        asked = pool.read(lambda state: np.fromiter(state.history.ledger.draws, np.int64))
        found = search_progress.curve(labeling, sought, asked)

    def with_counts(state: PoolState) -> Overview:
        ledger = state.history.ledger
        return Overview(
            classes=classes,
            sources={
                name: int(np.count_nonzero(of != UNKNOWN))
                for name, of in zip(SOURCE_NAMES, by_source, strict=True)
            },
            estimates=[EstimateView.model_validate(vars(it)) for it in state.history.estimates],
            open=len(ledger.rows_in(RowState.OPEN)),
            skipped=len(ledger.rows_in(RowState.SKIPPED)),
            conflicts=len(state.history.waiting_for_admin(RowState.DISPUTED)),
            models=models,
            imported=imported,
            found=found,
        )

    return pool.read(with_counts)


def _other_models(pool: PoolOwner, now: LabeledPool) -> list[OtherModel]:
    hints, is_early = pool.read(lambda s: (s.history.ledger.hints, s.history.estimate is None))
    names = {predictor.source: predictor.name for predictor in now.definition.predictors}
    is_unknown = is_early or hints.rows != now.geometry.rows
    return [
        OtherModel(
            source=source,
            name=names.get(source, "LLM"),
            predicted=int(np.count_nonzero(said.best != UNKNOWN)),
            estimate=None if is_unknown else accuracy_of(said, now.counted, hints.classes),
        )
        for source, said in hints.predictions.items()
    ]


def tree(context: Context, pool_id: int) -> ClusterTree:
    pool, nodes = context.pools[pool_id], None
    while nodes is None:
        now = current_labels.recent(pool)
        nodes = pool.read_with_loop(partial(_outline, now))
    labels = now.definition.labels

    def cluster(node: dict[str, Any]) -> Cluster:
        confidence = now.counted.confidence[now.geometry.tree.rows_under(node["node"])]
        expected = None if node["label"] is None else 1 - float(confidence.mean(dtype=np.float64))
        return Cluster(**node, label_id=labels.id_at(node["label"]), expected_error=expected)

    return ClusterTree(nodes=[cluster(node) for node in nodes])


def flat(context: Context, pool_id: int) -> Map:
    pool = context.pools[pool_id]
    now = current_labels.recent(pool)
    rows, places = pool.maps.run(_places, pool, now)
    x, y = places.astype(np.float64).round(3).T.tolist()
    shown = np.where(np.isin(rows, now.withheld), UNKNOWN, now.labeling.labels[rows])
    task = now.labeling.task
    totals = task.totals(shown)
    numbers = (max(task.labels_of(it), key=totals.item, default=None) for it in shown.tolist())
    ids = [now.definition.labels.id_at(number) for number in numbers]
    return Map(rows=rows.tolist(), x=x, y=y, label_ids=ids)


def _outline(now: LabeledPool, state: PoolState, loop: Loop) -> list[dict[str, Any]] | None:
    """The tree's largest nodes, or None if the labeling is of an earlier learner."""
    if state.learner is not now.learner:
        return None
    pruning = [cluster["node"] for cluster in loop.strategy.describe().get("clusters", [])]
    return outline(loop.geometry.tree, state.history.ledger, now.counted, pruning)


def _places(pool: PoolOwner, now: LabeledPool) -> tuple[Ints, Floats]:
    from app.geometry.flat_map import flat_map

    seed = now.definition.options.seed or 0
    return pool.kept(now.learner, "map", lambda: flat_map(now.geometry, MAP_ROWS, seed))


def _named(cluster: dict[str, Any], labels: LabelSet) -> dict[str, Any]:
    label = labels.at(cluster["label"])
    counts = {labels.labels[number].name: n for number, n in cluster["counts"].items() if n}
    return cluster | {"label": label.name if label else None, "counts": counts}
