"""Measure the figures of docs/claims.md, with simulated annotators.

python -m benchmarks.claims DATA_FOLDER [--parts recall confident shares honest validity]

Finished runs are kept in `.cache/accuracy`: delete it after a change to the product.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binomtest

from app.learners.events import Answered, Configured, Event, Named
from app.learners.simulation import Run, simulate
from benchmarks import accuracy
from benchmarks.accuracy import BANDS, inspected, measured
from benchmarks.claim_validity import SCENARIOS, share_false
from benchmarks.datasets import Dataset
from benchmarks.runs import print_table

SEARCHES = (("mnist70k-rare", 0.9, 0.9), ("nudging", 0.9, None), ("proton-pump", 0.8, None))
CONFIDENT = (("sst2-all", 0.05, 500), ("agnews", 0.05, 500), ("adult", 0.05, 500))
COUNTS = (("agnews", 500), ("agnews", 1_000))
HONEST_SETS = (*accuracy.SETS, "sst2", "stance")
SURE = 0.9


def run(pool: Dataset, seed: int, given: list[Event] = (), **options: Any) -> Run:
    options = {"strategy": "auto"} | options
    config = Configured(rows=len(pool.truth), classes=pool.classes, seed=seed, **options)
    names = [] if pool.names is None else [Named(pool.names)]
    return simulate(pool.geometry, [config, *names, *given], pool.truth)


def searched(recall: float, precision: float | None, pool: Dataset, seed: int) -> list[float]:
    """Search from one example of the rarest label, and one other row."""
    rare, rng = int(np.bincount(pool.truth).argmin()), np.random.default_rng(seed)
    rows = [int(rng.choice(np.flatnonzero((pool.truth == rare) == it))) for it in (True, False)]
    targets = {"find": rare, "target_recall": recall, "target_precision": precision}
    given = [Answered(row, int(pool.truth[row])) for row in rows]
    done = run(pool, seed, given, strategy="find", **targets)
    history, has = done.loop.history, done.loop.labeling().labels == rare
    assert history.certified
    right = np.sum(has & (pool.truth == rare))
    audited = sum(len(audit.sample) for audit in history.audits)
    return [done.answers, audited, right / np.sum(pool.truth == rare), right / has.sum()]


def confident(target: float, budget: int, pool: Dataset, seed: int) -> list[float]:
    done = run(pool, seed, target_error=target, scope="confident", budget=budget)
    rows = done.loop.history.certified_rows()
    wrong = done.loop.labeling().labels != pool.truth
    return [rows.mean(), wrong[rows].mean() if rows.any() else 0, done.error]


def counted(budget: int, pool: Dataset, seed: int) -> list[float]:
    """The intervals' mean width, that of exact ones from random rows alone, and the misses."""
    audit = run(pool, seed, count_labels=True, budget=budget).loop.history.certifying_audit
    _, low, high = np.array(audit.shares()).T
    true = np.bincount(pool.truth) / len(pool.truth)
    drawn = np.random.default_rng(seed).choice(pool.truth, budget, replace=False)
    alone = [binomtest(int(count), budget).proportion_ci() for count in np.bincount(drawn)]
    plain = np.mean([end.high - end.low for end in alone])
    return [np.mean(high - low), plain, int(np.sum((true < low) | (high < true)))]


def recall_table(data: Path, seeds: int) -> None:
    rows = []
    for name, recall, precision in SEARCHES:
        runs = measured(data, "recall", name, partial(searched, recall, precision), seeds)
        answers, audited, *true = runs.T
        targets = f"{recall:.0%}" + (f" and {precision:.0%}" if precision else "")
        counts = f"{np.median(answers):,.0f}", f"{answers.min():,.0f}-{answers.max():,.0f}"
        worst = " and ".join(f"{each.min():.1%}" for each in true)
        rows.append([name, targets, *counts, f"{np.median(audited):,.0f}", worst])
    header = ["Set", "Recall and precision", "Median answers", "Range", "In audits", "Worst true"]
    print_table(header, rows)


def confident_table(data: Path, seeds: int) -> None:
    rows = []
    for name, target, budget in CONFIDENT:
        covered, wrong, whole = measured(
            data, "confident", name, partial(confident, target, budget), seeds
        ).T
        shares = f"{np.median(covered):.0%}", f"{covered.min():.0%}-{covered.max():.0%}"
        rows.append([name, *shares, f"{wrong.max():.1%}", f"{np.median(whole):.1%}"])
    header = ["Set", "Median share covered", "Range", "Their worst true error", "Error of all rows"]
    print_table(header, rows)


def shares_table(data: Path, seeds: int) -> None:
    rows = []
    for name, budget in COUNTS:
        ours, plain, missed = measured(
            data, f"count-{budget}", name, partial(counted, budget), seeds
        ).T
        widths = f"{100 * ours.mean():.1f}", f"{100 * plain.mean():.1f}"
        ratio = f"{ours.mean() / plain.mean():.2f}"
        rows.append([name, f"{budget:,}", *widths, ratio, f"{missed.sum():.0f}"])
    header = ["Set", "Budget", "Width, in points", "From random rows alone", "Ratio", "Misses"]
    print_table(header, rows)


def honest_table(data: Path, seeds: int) -> None:
    rows, sure = [], np.array(BANDS[:-1]) >= SURE
    for name in HONEST_SETS:
        runs = measured(data, "auto", name, inspected, seeds)[:, :, 5:].sum(axis=0)
        count, expected, wrong = runs.reshape(len(runs), 3, -1)[:, :, sure].sum(axis=2).T
        pairs = zip(wrong / np.maximum(count, 1), expected / np.maximum(count, 1), strict=True)
        cells = [f"{100 * found:.1f} ({100 * implied:.1f})" for found, implied in pairs]
        rows.append([name, *cells, *["-"] * (len(accuracy.CHECKPOINTS) - len(cells))])
    print_table(["% wrong (implied) at", *(f"{n:,}" for n in accuracy.CHECKPOINTS)], rows)


def main() -> None:
    tables = {
        "recall": recall_table,
        "confident": confident_table,
        "shares": shares_table,
        "honest": honest_table,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=[*tables, "validity"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=500, help="for each check of validity")
    args = parser.parse_args()
    for part in args.parts or [*tables, "validity"]:
        if part in tables:
            tables[part](args.data, args.seeds)
            continue
        rows = [
            [title, *(f"{share_false(each, args.runs, level):.1%}" for level in (0.95, 0.85))]
            for title, each in SCENARIOS.items()
        ]
        print_table(["Scenario", "False", "With δ tripled"], rows)


if __name__ == "__main__":
    main()
