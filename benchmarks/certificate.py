"""Measure the figures of docs/certificate.md, with default settings and simulated annotators.

python -m benchmarks.certificate DATA_FOLDER [--parts answers] [--sets pendigits] [--seeds 3]

Finished runs are kept in `.cache/accuracy`: delete it after a change to the product.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from app.arrays import Floats
from app.learners.events import Configured
from app.learners.simulation import simulate
from benchmarks import accuracy, datasets
from benchmarks.accuracy import LAG, inspected, measured
from benchmarks.datasets import Dataset
from benchmarks.plots import plot
from benchmarks.runs import print_table
from benchmarks.validity import SCENARIOS, share_certified

SETS = ("pendigits", "sms-spam", "mnist10k", "mnist70k", "banking77")
LAGGED = ("pendigits", "sms-spam", "mnist10k")
OTHER_STRATEGIES = ("dh", "random", "margin")
SMALL_SETS = ("g241c", "g241d", "Digit1", "USPS", "COIL", "Text")
SMALL_SEEDS = 3


def certify(pool: Dataset, seed: int, lag: int = 0) -> list[float]:
    """Run one seed until it is certified.

    Return the number of answers, how many of them were in audits, the number of failed audits, the
    export's error, and the total of answers that was forecast half way through.
    """
    config = Configured(
        rows=len(pool.truth), classes=pool.classes, seed=seed, strategy="auto", target_error=0.05
    )
    run = simulate(pool.geometry, [config], pool.truth, lag=lag)
    history = run.loop.history
    assert history.certified
    audited = sum(len(audit.sample) for audit in history.audits)
    halfway = min(history.estimates, key=lambda estimate: abs(estimate.answers - run.answers / 2))
    forecast = halfway.answers + (halfway.forecast or 0)
    return [run.answers, audited, len(history.audits) - 1, run.error, forecast]


def answers(data: Path, names: list[str], seeds: int) -> None:
    rows = []
    for name in names or SETS:
        total, audited, failed, error, forecast = measured(data, "certify", name, certify, seeds).T
        lagged = "-"
        if name in LAGGED:
            runs = measured(data, "certify-lag", name, partial(certify, lag=LAG), seeds)
            lagged = f"{np.median(runs[:, 0]):,.0f}"
        rows.append(
            [
                name,
                f"{np.median(total):,.0f}",
                f"{total.min():,.0f}-{total.max():,.0f}",
                f"{np.median(audited):,.0f}",
                f"{failed.sum():.0f}",
                f"{error.max():.1%}",
                f"{np.median(forecast / total):.2f}",
                lagged,
            ]
        )
    header = ["Set", "Median answers", "Range", "In audits", "Failed audits"]
    print_table([*header, "Worst true error", "Forecast ÷ answers", f"With lag {LAG}"], rows)


def estimate(data: Path, names: list[str], seeds: int) -> None:
    def checkpoints(strategy: str, sets: list[str], seeds: int) -> Floats:
        inspect = partial(inspected, strategy=strategy)
        return np.vstack([run for s in sets for run in measured(data, strategy, s, inspect, seeds)])

    names = names or list(accuracy.SETS)
    groups = {f"`auto`, {name}": checkpoints("auto", [name], seeds) for name in names}
    default = groups["**`auto`, all these**"] = checkpoints("auto", names, seeds)
    groups["`auto`, six small sets"] = checkpoints("auto", list(SMALL_SETS), SMALL_SEEDS)
    others = {f"`{other}`, all sets": checkpoints(other, names, 1) for other in OTHER_STRATEGIES}
    header = ["Runs", "Checkpoints", "Covered", "Median width", "Median error", "Estimate ÷ error"]
    rows = [[title, *_coverage(found)] for title, found in (groups | others).items()]
    print_table([*header, "Wrong labels in the least sure tenth"], rows)
    with plot("certificate-estimate", columns=2) as (left, right):
        for label, found in (
            ("auto", default),
            ("other strategies", np.vstack([*others.values()])),
        ):
            left.plot(found[:, 0], found[:, 1], ".", alpha=0.5, label=label)
            count, expected, wrong = found[:, 5:].sum(axis=0).reshape(3, -1)
            right.plot(wrong / count, expected / count, "o-", label=label)
        left.set(title="The estimate", xlabel="true error", ylabel="estimated error")
        right.set(title="Rows by confidence", xlabel="share wrong", ylabel="1 - label_confidence")
        for axes in (left, right):
            axes.plot([1e-3, 1], [1e-3, 1], color="grey", linewidth=0.8)
            axes.set(xscale="log", yscale="log")
        left.legend()


def _coverage(found: Floats) -> list[str]:
    true, error, low, high, caught = found[:, :5].T
    return [
        str(len(found)),
        f"{np.mean((low <= true) & (true <= high)):.0%}",
        f"{np.median(high - low):.1%}",
        f"{np.median(true):.1%}",
        f"{np.median(error / np.maximum(true, 1e-9)):.2f}",
        f"{np.median(caught):.0%}",
    ]


def validity(runs: int) -> None:
    rows = [
        [title, *(f"{share_certified(scenario, runs, level):.1%}" for level in (0.95, 0.85))]
        for title, scenario in SCENARIOS.items()
    ]
    print_table(["Scenario", "Certified", "With δ tripled"], rows)


def main() -> None:
    parts = ["answers", "estimate", "validity"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sets", nargs="+", choices=datasets.NAMES, default=[])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=1000, help="for each check of validity")
    options = parser.parse_args()
    if "answers" in options.parts:
        answers(options.data, options.sets, options.seeds)
    if "estimate" in options.parts:
        estimate(options.data, options.sets, options.seeds)
    if "validity" in options.parts:
        validity(options.runs)


if __name__ == "__main__":
    main()
