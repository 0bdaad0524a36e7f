"""The figures of docs/certificate.md, with simulated annotators.

`python -m benchmarks.certificate DATA_FOLDER [--parts ...] [--sets ...] [--seeds N]`
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN
from app.learners.events import Configured
from app.learners.loop import Loop
from app.learners.simulation import Run, simulate
from benchmarks import datasets, sslbook
from benchmarks.datasets import Dataset
from benchmarks.plots import plot
from benchmarks.validity import SCENARIOS, share_certified

# The most answers that the median run should need to certify 5% at 95%.
TARGETS = {"pendigits": 250, "sms-spam": 200, "mnist10k": 900, "mnist70k": 1000, "banking77": 2400}
LAGGED = ("pendigits", "sms-spam", "mnist10k")
CHECKPOINTS = (100, 200, 400, 1000)
OTHER_STRATEGIES = ("dh", "random", "margin", "dhm")
# The estimate's constants were not fitted on these.
UNSEEN = ("g241c", "g241d", "Digit1", "USPS", "COIL", "Text")
CONFIDENCE_BANDS = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995, 1.01)


class Checkpoint(NamedTuple):
    true: float
    error: float
    low: float
    high: float
    found: float  # the share of the wrong labels that lie in the least confident tenth
    bands: np.ndarray  # by band of confidence: rows, expected wrong, wrong


def opening(data: Dataset, seed: int, **settings: object) -> list[Configured]:
    return [Configured(rows=len(data.truth), classes=data.classes, seed=seed, **settings)]


def certify(data: Dataset, seeds: int, lag: int) -> list[Run]:
    return [
        simulate(data.geometry, log, data.truth, lag=lag)
        for log in (opening(data, s, strategy="auto", target_error=0.05) for s in range(seeds))
    ]


def answers(folder: Path, names: list[str], seeds: int) -> None:
    print(
        "| Set | Median answers | Range | Target | In audits | Failed audits | Worst error | Lag 2 |"
    )
    totals = {}
    for name in names or TARGETS:
        data = datasets.load(name, folder)
        runs = certify(data, seeds, lag=0)
        assert all(run.loop.history.certified for run in runs)
        counts = totals[name] = [run.answers for run in runs]
        audits = [run.loop.history.audits for run in runs]
        audited = np.median([sum(len(audit.sample) for audit in some) for some in audits])
        lagged = [run.answers for run in certify(data, seeds, lag=2)] if name in LAGGED else []
        print(
            f"| {name} | {np.median(counts):,.0f} | {min(counts):,}-{max(counts):,} "
            f"| {TARGETS.get(name, 0):,} | {audited:.0f} | {sum(map(len, audits)) - seeds} "
            f"| {max(run.error for run in runs):.1%} "
            f"| {f'{np.median(lagged):,.0f}' if lagged else '-'} |",
            flush=True,
        )
    if names:
        return
    with plot("certificate-answers") as (axes,):
        for place, counts in enumerate(totals.values()):
            axes.plot(counts, [place] * seeds, "o", color="C0", alpha=0.6)
        axes.plot(list(TARGETS.values()), range(len(TARGETS)), "|", color="C2", markersize=18)
        axes.set(xscale="log", yticks=range(len(totals)), yticklabels=list(totals), ymargin=0.15)
        axes.set(title="Answers to certify 5% (bar: the target)", xlabel="answers, one dot a seed")


def checkpoints(data: Dataset, strategy: str, seed: int) -> list[Checkpoint]:
    found = []

    def measure(loop: Loop) -> None:
        if len(loop.history.ledger.answers) not in CHECKPOINTS:
            return
        evidence = loop.evidence()()
        risk, guessed = evidence.risk(), evidence.known() == UNKNOWN
        wrong, risks = (evidence.guesses.labels != data.truth)[guessed], risk.machine[guessed]
        first = wrong[np.argsort(-risks)[: len(risks) // 10]].sum() / max(wrong.sum(), 1)
        bands = [
            np.histogram(1 - risks, CONFIDENCE_BANDS, weights=w)[0]
            for w in (None, risks, 1.0 * wrong)
        ]
        true = wrong.sum() / len(data.truth)
        found.append(Checkpoint(true, risk.error, risk.low, risk.high, first, np.array(bands)))

    budget = max(count for count in CHECKPOINTS if count < len(data.truth) / 3)
    log = opening(data, seed, strategy=strategy, budget=budget)
    simulate(data.geometry, log, data.truth, on_answer=measure)
    return found


def groups(folder: Path, names: list[str], seeds: int) -> Iterator[tuple[str, list[Checkpoint]]]:
    """The default strategy on each set, then the others, and unseen sets, with fewer seeds."""
    names = names or [name for name in datasets.NAMES if name != "mnist70k"]
    sets = [datasets.load(name, folder) for name in names]
    for name, data in zip(names, sets, strict=True):
        yield f"auto, {name}", [c for seed in range(seeds) for c in checkpoints(data, "auto", seed)]
    for strategy in OTHER_STRATEGIES:
        yield f"{strategy}, all sets", [c for data in sets for c in checkpoints(data, strategy, 0)]
    unseen = [sslbook.load(name, folder)[:2] for name in UNSEEN]
    sets = [Dataset(geometry, truth, int(truth.max()) + 1) for geometry, truth in unseen]
    yield (
        "auto, unseen sets",
        [c for d in sets for s in range(3) for c in checkpoints(d, "auto", s)],
    )


def estimate(folder: Path, names: list[str], seeds: int) -> None:
    print(
        "| Runs | Checkpoints | Covered | Median width | Median error | Estimate / error | Found |"
    )
    default, others = [], []
    for title, found in groups(folder, names, seeds):
        print(coverage(title, found), flush=True)
        (default if title.startswith("auto") else others).extend(found)
    print(coverage("auto, together", default))
    with plot("certificate-estimate", columns=2) as (left, right):
        for label, found in (("auto", default), ("other strategies", others)):
            left.plot(
                [c.true for c in found], [c.error for c in found], ".", alpha=0.5, label=label
            )
            rows, expected, wrong = sum(c.bands for c in found)
            right.plot(wrong / rows, expected / rows, "o-", label=label)
        left.set(title="The estimate", xlabel="true error", ylabel="estimated error")
        right.set(title="Rows by confidence", xlabel="share wrong", ylabel="1 - label_confidence")
        for axes in (left, right):
            axes.plot([1e-3, 1], [1e-3, 1], color="grey", linewidth=0.8)
            axes.set(xscale="log", yscale="log")
        left.legend()


def coverage(title: str, found: list[Checkpoint]) -> str:
    true, error, low, high, first = np.array([checkpoint[:5] for checkpoint in found]).T
    return (
        f"| {title} | {len(found)} | {np.mean((low <= true) & (true <= high)):.0%} "
        f"| {np.median(high - low):.1%} | {np.median(true):.1%} "
        f"| {np.median(error / np.maximum(true, 1e-9)):.2f} | {np.median(first):.0%} |"
    )


def validity(runs: int) -> None:
    print("| Scenario | Certified | With delta tripled |")
    for title, scenario in SCENARIOS.items():
        honest, tripled = (share_certified(scenario, runs, level) for level in (0.95, 0.85))
        print(f"| {title} | {honest:.1%} | {tripled:.1%} |", flush=True)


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
