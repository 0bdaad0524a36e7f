"""An audit's results for each class, which describe the sample and are not part of the claim."""

from typing import Any

import numpy as np

from app.arrays import UNKNOWN
from app.learners.audit.frozen import Frozen
from app.learners.audit.sample import OPEN, WRONG, Sample
from app.learners.tasks.task import Task


def class_results(
    frozen: Frozen, sample: Sample, task: Task, confidence: float, running: bool
) -> list[dict[str, Any]]:
    """Estimate, for each label, the share of the rows frozen with it that are wrong.

    Draws are weighted back to the population. The interval is Clopper and Pearson's at the
    effective sample size (Korn and Graubard, 1998), which is the plain one for uniform draws. While
    the audit is `running`, no draw is counted.
    """
    from scipy.special import betaincinv  # It is imported late so that the server starts quickly.

    labels, marks = frozen.labels[list(sample.places)], sample.marks
    counted, stands_for = (marks != OPEN) & (not running), 1 / sample.weights
    audited = frozen.labels[(frozen.weights > 0) & (frozen.labels != UNKNOWN)]
    tail = (1 - confidence) / 2
    results = []
    for label, rows in enumerate(task.totals(audited).tolist()):
        drawn = counted & task.has(labels, label)
        weights, wrong = stands_for[drawn], marks[drawn] == WRONG
        error, low, high = None, 0.0, 1.0
        if drawn.any():
            error = float(np.average(wrong, weights=weights))
            size = weights.sum() ** 2 / (weights**2).sum()
            if wrong.any():
                low = float(betaincinv(error * size, (1 - error) * size + 1, tail))
            if not wrong.all():
                high = float(betaincinv(error * size + 1, (1 - error) * size, 1 - tail))
        counts = {"label": label, "rows": rows, "audited": len(wrong), "errors": int(wrong.sum())}
        results.append(counts | {"error": error, "low": low, "high": high})
    return results
