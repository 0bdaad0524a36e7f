"""Measure the figures of docs/certificate.md and docs/annotators.md, with simulated annotators.

python -m benchmarks.certificate DATA_FOLDER [--parts answers] [--sets pendigits] [--seeds 3]

Finished runs are kept in `.cache/accuracy`: delete it after a change to the product.
"""

import argparse
import csv
from functools import partial
from pathlib import Path

import numpy as np

from app.arrays import Floats
from app.learners.events import Configured
from app.learners.simulated_people import voting
from app.learners.simulation import simulate
from benchmarks import accuracy, datasets
from benchmarks.accuracy import LAG, inspected, measured
from benchmarks.datasets import Dataset
from benchmarks.runs import print_table
from benchmarks.validity import SCENARIOS, share_certified, small_pool

SETS = ("pendigits", "sms-spam", "mnist10k", "mnist70k", "banking77", "stance")
TARGETS = {"stance": 0.1}  # The others have 5%.
LAGGED = ("pendigits", "sms-spam", "mnist10k")
OTHER_STRATEGIES = ("dh", "random", "margin")
SMALL_SETS = ("g241c", "g241d", "Digit1", "USPS", "COIL", "Text")
SMALL_SEEDS = 3
SLIPPING_SETS = ("pendigits", "sms-spam", "mnist10k")
# The annotators, their rate of slips, and the size of their team.
SLIPS = (("fallible", 0.0, 1), ("fallible", 0.05, 1), ("fallible", 0.05, 3), ("trusted", 0.05, 1))
OUTCOMES = (
    *("Certified", "Median answers", "Range", "Rechecks", "Bound"),
    *("True error", "Worst", "Annotators' error"),
)
PATIENCE = 3_000  # A run with slips is given up after this many answers.


def certify(pool: Dataset, seed: int, target: float, lag: int = 0) -> list[float]:
    """Run one seed until it is certified.

    Return the number of answers, how many of them were in audits, the number of failed audits, the
    export's error, and the total of answers that was forecast half way through.
    """
    config = Configured(
        rows=len(pool.truth), classes=pool.classes, seed=seed, strategy="auto", target_error=target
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
        run = partial(certify, target=(target := TARGETS.get(name, 0.05)))
        total, audited, failed, error, forecast = measured(data, "certify", name, run, seeds).T
        lagged = "-"
        if name in LAGGED:
            runs = measured(data, "certify-lag", name, partial(run, lag=LAG), seeds)
            lagged = f"{np.median(runs[:, 0]):,.0f}"
        rows.append(
            [
                name if target == 0.05 else f"{name}, at {target:.0%}",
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


def with_slips(
    pool: Dataset,
    seed: int,
    annotators: str,
    target: float,
    team: int,
    noise: float = 0,
    votes: Floats | None = None,
) -> list[float]:
    """Return the answers, the rechecks, the bound, the true error and the annotators' error.

    The bound is NaN if the target was not certified, and the last if there is no estimate.
    """
    config = Configured(
        rows=len(pool.truth),
        classes=pool.classes,
        seed=seed,
        strategy="auto",
        budget=PATIENCE,
        target_error=target,
        annotators=annotators,
    )
    answering = None if votes is None else voting(votes, seed)
    run = simulate(pool.geometry, [config], pool.truth, noise=noise, answering=answering, team=team)
    history = run.loop.history
    bound = run.certificate.error_bound if run.certificate and history.certified else np.nan
    slips = found.error if (found := history.slips.error()) else np.nan
    return [run.answers, len(history.ledger.rechecks.answered), bound, run.error, slips]


def slips(data: Path, names: list[str], seeds: int) -> None:
    rows = []
    for name in names or SLIPPING_SETS:
        for annotators, noise, team in SLIPS:
            if annotators == "trusted" and name != SLIPPING_SETS[0]:
                continue  # One set shows it, and these runs are long.
            run = partial(with_slips, annotators=annotators, target=0.05, team=team, noise=noise)
            found = measured(data, f"slips-{annotators}-{noise}-{team}", name, run, seeds)
            rows.append([name, f"`{annotators}`", f"{noise:.0%}", str(team), *_outcomes(found)])
    print_table(["Set", "Annotators", "Slips", "People", *OUTCOMES], rows)


def real_votes(data: Path, seeds: int) -> None:
    with (data / "cifar10-votes.csv").open(newline="") as file:
        header, *lines = csv.reader(file)
    votes = np.array([line[1:] for line in lines], float)[:, np.argsort(header[1:])]
    truth = accuracy.load("cifar10", data).truth
    right = votes[np.arange(len(truth)), truth] / votes.sum(axis=1)
    rejected = (1 - right) * (1 - right**2)
    print(
        f"Published labels rejected: {1 - right.mean():.1%}, by a verdict {rejected.mean():.1%}\n"
    )
    rows = []
    for target in (0.1, 0.05):
        for annotators in ("fallible", "trusted"):
            run = partial(with_slips, annotators=annotators, target=target, team=3, votes=votes)
            found = measured(data, f"votes-{annotators}-{target}", "cifar10", run, seeds)
            rows.append([f"{target:.0%}", f"`{annotators}`", *_outcomes(found)])
    print_table(["Target", "Annotators", *OUTCOMES], rows)


def _outcomes(found: Floats) -> list[str]:
    answers, rechecks, bounds, errors, slips = found.T
    certified = np.isfinite(bounds)
    return [
        f"{certified.sum()} of {len(found)}",
        f"{np.median(answers):,.0f}",
        f"{answers.min():,.0f}-{answers.max():,.0f}",
        f"{np.median(rechecks):,.0f}",
        f"{np.median(bounds[certified]):.1%}" if certified.any() else "-",
        f"{np.median(errors):.1%}",
        f"{errors.max():.1%}",
        f"{np.nanmedian(slips):.1%}" if np.isfinite(slips).any() else "-",
    ]


def small_pools(seeds: int) -> None:
    rows = []
    for classes, target in ((2, 0.1), (2, 0.05), (2, 0.02), (4, 0.05)):
        runs = [small_pool(classes, target, 0.1, seed) for seed in range(seeds)]
        errors = [run.error for run in runs if run.loop.history.certified]
        answered = np.median([len(run.loop.history.ledger.answers) for run in runs])
        cells = [classes, f"{target:.0%}", f"{answered:.0f}", f"{len(errors)} of {seeds}"]
        rows.append([*map(str, cells), f"{max(errors):.1%}" if errors else "-"])
    print_table(["Classes", "Target", "Rows answered", "Certified", "Their worst true error"], rows)


def estimate(data: Path, names: list[str], seeds: int) -> None:
    def checkpoints(strategy: str, sets: list[str], seeds: int) -> Floats:
        inspect = partial(inspected, strategy=strategy)
        return np.vstack([run for s in sets for run in measured(data, strategy, s, inspect, seeds)])

    names = names or list(accuracy.SETS)
    groups = {f"`auto`, {name}": checkpoints("auto", [name], seeds) for name in names}
    groups["**`auto`, all these**"] = checkpoints("auto", names, seeds)
    groups["`auto`, six small sets"] = checkpoints("auto", list(SMALL_SETS), SMALL_SEEDS)
    others = {f"`{other}`, all sets": checkpoints(other, names, 1) for other in OTHER_STRATEGIES}
    header = ["Runs", "Checkpoints", "Covered", "Median width", "Median error", "Estimate ÷ error"]
    rows = [[title, *_coverage(found)] for title, found in (groups | others).items()]
    print_table([*header, "Wrong labels in the least sure tenth"], rows)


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
    parts = ["answers", "slips", "votes", "small", "estimate", "validity"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sets", nargs="+", choices=datasets.NAMES, default=[])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=1000, help="for each check of validity")
    options = parser.parse_args()
    if "answers" in options.parts:
        answers(options.data, options.sets, options.seeds)
    if "slips" in options.parts:
        slips(options.data, options.sets, options.seeds)
    if "votes" in options.parts:
        real_votes(options.data, options.seeds)
    if "small" in options.parts:
        small_pools(options.seeds)
    if "estimate" in options.parts:
        estimate(options.data, options.sets, options.seeds)
    if "validity" in options.parts:
        validity(options.runs)


if __name__ == "__main__":
    main()
