"""Micro F1 on pools whose rows have several labels, beside one logistic regression a label.

    python -m benchmarks.multi_label DATA [--seeds 10] [--sets nlupp-banking goemotions]

The annotators are simulated. Answered rows count with their answers, as they do in an export.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from app.arrays import Bools, Floats, Ints
from app.learners.events import Configured, Event, Named
from app.learners.loop import Loop
from app.learners.simulation import simulate
from app.learners.tasks import MULTI_LABEL
from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.runs import print_table

ANSWERS = (100, 400)
BATCH = 20


def scores(sets: Bools, truth: Ints) -> list[float]:
    """Micro F1, and the share of sets that are exactly right."""
    right = 2 * np.sum(sets & (truth == 1)) / (sets.sum() + truth.sum())
    return [100 * right, 100 * np.mean((sets == truth).all(axis=1))]


def ours(pool: Dataset, seed: int, strategy: str, with_names: bool) -> list[list[float]]:
    config = Configured(
        rows=len(pool.truth),
        classes=pool.classes,
        seed=seed,
        task=MULTI_LABEL,
        strategy=strategy,
        budget=max(ANSWERS),
    )
    found = []

    def measure(loop: Loop) -> None:
        if loop.history.ledger.spent in ANSWERS:
            labeling = loop.labeling()
            guessed = labeling.confidence[loop.history.ledger.available]
            sets = labeling.task.members(labeling.labels)
            is_right = (sets == pool.truth).all(axis=1)[loop.history.ledger.available]
            found.append([*scores(sets, pool.truth), 100 * (guessed.mean() - is_right.mean())])

    log: list[Event] = [config, *([Named(pool.names)] if with_names else [])]
    simulate(pool.geometry, log, pool.truth, on_answer=measure)
    return found


def baseline(pool: Dataset, seed: int) -> list[list[float]]:
    """It reads the same views side by side, and asks the rows whose labels are least sure."""
    spaces = pool.geometry.views.values() or [pool.geometry]
    points = np.hstack([space.points / space.points.std() for space in spaces])
    points /= np.sqrt(points.shape[1])
    asked = np.random.default_rng(seed).choice(len(points), BATCH, replace=False)
    found = []
    while len(asked) <= max(ANSWERS):
        chances = np.column_stack([_chances(points, asked, has) for has in pool.truth.T])
        chances[asked] = pool.truth[asked]
        if len(asked) in ANSWERS:
            found.append([*scores(chances > 0.5, pool.truth), np.nan])
        doubts = (chances * (1 - chances)).sum(axis=1)
        asked = np.append(asked, np.argsort(-doubts)[:BATCH])
    return found


def _chances(points: Floats, asked: Ints, has: Ints) -> Floats:
    if len(set(has[asked])) == 1:
        return np.full(len(points), float(has[asked[0]]))
    fitted = LogisticRegression(C=10, class_weight="balanced").fit(points[asked], has[asked])
    return fitted.predict_proba(points)[:, 1]


METHODS = {
    "auto": lambda pool, seed: ours(pool, seed, "auto", with_names=True),
    "auto without names": lambda pool, seed: ours(pool, seed, "auto", with_names=False),
    "random": lambda pool, seed: ours(pool, seed, "random", with_names=True),
    "baseline": baseline,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--sets", nargs="+", default=datasets.MULTI_LABEL)
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=list(METHODS))
    given = parser.parse_args()
    for name in given.sets:
        pool, rows = datasets.load(name, given.data), []
        for method in given.methods:
            means = np.mean([METHODS[method](pool, seed) for seed in range(given.seeds)], axis=0)
            rows.append([method, *(" / ".join(f"{x:.1f}" for x in each) for each in means.T)])
        print_table([name, "Micro F1", "Exact sets", "Confidence less accuracy"], rows)


if __name__ == "__main__":
    main()
