"""Measure the figures of docs/open-labels.md, with simulated annotators.

python -m benchmarks.open_labels DATA_FOLDER [--parts finding merges] [--sets ...] [--seeds 10]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.geometry.prepare import geometry_of
from app.learners.estimate.unseen_kinds import unseen_share
from app.learners.events import Configured
from app.learners.loop import Loop
from app.learners.mixed_labels import mixed_pairs
from app.learners.simulation import Run, simulate
from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.runs import print_table

SETS = ("banking77", "letter", "mnist10k")
ANSWERS = (20, 50, 100, 150)
PAGE_LAG = 2  # The labeling page holds so many queries ahead.
MERGE_ANSWERS, TWINS, MERGE_SEEDS = 400, 5, 3


def load(name: str, data: Path) -> Dataset:
    """The cached geometry was sized for the set's labels, so it is built anew without any."""
    pool = datasets.load(name, data)
    blind = geometry_of(pool.geometry.points, classes=0)
    return pool._replace(geometry=replace(blind, views=pool.geometry.views))


def _config(pool: Dataset, strategy: str, seed: int, budget: int) -> Configured:
    return Configured(
        rows=len(pool.truth),
        classes=0,
        open_labels=True,
        seed=seed,
        strategy=strategy,
        propagator="stack",
        budget=budget,
    )


def run(pool: Dataset, strategy: str, seed: int) -> tuple[Run, list[list[float]]]:
    """Also, at each count of answers: the labels, the true unseen share, and its estimate."""
    marks: list[list[float]] = []

    def note(loop: Loop) -> None:
        ledger = loop.history.ledger
        if ledger.labeled in ANSWERS:
            is_seen = np.isin(pool.truth, pool.truth[list(ledger.answers)])
            marks.append([ledger.classes, 1 - is_seen.mean(), *unseen_share(ledger)])

    opening = [_config(pool, strategy, seed, ANSWERS[-1])]
    return simulate(pool.geometry, opening, pool.truth, lag=PAGE_LAG, on_answer=note), marks


def finding(pools: dict[str, Dataset], seeds: int) -> None:
    found, unseen = [], []
    for name, pool in pools.items():
        for strategy in ("auto", "random"):
            runs, marks = zip(*(run(pool, strategy, seed) for seed in range(seeds)), strict=True)
            labels, true, share, low, high = np.transpose(marks, (2, 0, 1))
            counts = [f"{at.mean():.1f} ({at.min():.0f} to {at.max():.0f})" for at in labels.T]
            error = np.mean([each.error for each in runs])
            found.append([f"{name}, {pool.classes} labels", strategy, *counts, f"{error:.1%}"])
            pairs = [f"{a:.0%} / {b:.0%}" for a, b in zip(true.mean(0), share.mean(0), strict=True)]
            low, true, high = np.round([low, true, high], 2)  # as the dashboard shows them
            held = np.mean((low <= true) & (true <= high))
            unseen.append([name, strategy, *pairs, f"{held:.0%}"])
    points = [f"At {answers}" for answers in ANSWERS]
    print_table(["Labels found", "Strategy", *points, f"Error at {ANSWERS[-1]}"], found)
    print_table(["Unseen share, true / estimated", "Strategy", *points, "In the range"], unseen)


def merges(pools: dict[str, Dataset], seeds: int) -> None:
    """Some labels get a twin, which half of their rows are given at random."""
    lines = []
    for name, pool in pools.items():
        right = wrong = 0
        for seed in range(seeds := min(seeds, MERGE_SEEDS)):
            rng, truth = np.random.default_rng(seed), pool.truth.copy()
            twins = rng.choice(pool.classes, TWINS, replace=False).tolist()
            for at, label in enumerate(twins):
                truth[(truth == label) & (rng.random(len(truth)) < 0.5)] = pool.classes + at
            done = simulate(pool.geometry, [_config(pool, "auto", seed, MERGE_ANSWERS)], truth)
            ledger = done.loop.history.ledger
            kinds = np.array([*range(pool.classes), *twins])[done.naming.found]
            for first, second in mixed_pairs(pool.geometry, ledger.known, ledger.task):
                right += kinds[first] == kinds[second]
                wrong += kinds[first] != kinds[second]
        lines.append([name, f"{right} of {TWINS * seeds}", str(wrong)])
    print_table([f"After {MERGE_ANSWERS} answers", "Twins suggested", "Other pairs"], lines)


PARTS = {"finding": finding, "merges": merges}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    pools = {name: load(name, given.data) for name in given.sets}
    for part in given.parts:
        PARTS[part](pools, given.seeds)


if __name__ == "__main__":
    main()
