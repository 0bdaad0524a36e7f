"""How a simulated run did on what its pool is for, measured against the truth."""

from typing import Any

import numpy as np

from app.arrays import Bools, Ints
from app.definition.pool_definition import PoolDefinition
from app.learners.labeling import Labeling
from app.learners.loop import Loop
from app.learners.simulation import wrong_rows
from app.runtime.claim_views import ClaimViews
from app.services.results import pool_shares


def outcome(definition: PoolDefinition, loop: Loop, truth: Ints) -> dict[str, Any]:
    """The certificate, the warning about rare labels, and the fields of each goal that is set."""
    options, history, labels = definition.options, loop.history, definition.labels
    summary = ClaimViews(history).summary(labels)
    found = {"certificate": summary["certificate"], "warning": summary["rare_warning"]}
    if (sought := definition.sought) is not None:
        found |= {"found": summary["found"], "remaining": summary["remaining"]}
        labeling = loop.labeling()
        has = truth == sought if truth.ndim == 1 else truth[:, sought] == 1
        found |= _of_label(labeling.task.has(labeling.labels, sought), has)
    if options.scope == "confident":
        found |= _of_covered(loop.labeling(), history.certified_rows(), truth)
    if options.count_labels:
        shares = pool_shares.certified(history, labels)
        shares = shares or pool_shares.estimated(loop.labeling(), labels)
        counts = np.bincount(truth, minlength=len(labels)) if truth.ndim == 1 else truth.sum(axis=0)
        true = counts / len(truth)
        found["shares"] = [
            item.model_dump(exclude={"label_id"}) | {"true_share": share}
            for item, share in zip(shares.items, true[: len(labels)].tolist(), strict=True)
        ]
    return found


def _of_label(given: Bools, true: Bools) -> dict[str, Any]:
    return {"recall": _mean(given[true]), "precision": _mean(true[given])}


def _of_covered(labeling: Labeling, covered: Bools, truth: Ints) -> dict[str, Any]:
    wrong = wrong_rows(labeling, truth)[covered]
    return {"covered": len(wrong), "covered_error": _mean(wrong)}


def _mean(marks: Bools) -> float | None:
    return float(marks.mean()) if len(marks) else None
