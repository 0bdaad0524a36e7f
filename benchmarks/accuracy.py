"""Measure the error of `auto` with default settings and simulated annotators, beside its peers.

python -m benchmarks.accuracy DATA_FOLDER [--parts errors lag] [--sets letter] [--seeds 3]

The peers need `pip install -r benchmarks/requirements.txt`. Finished runs are kept in
`.cache/accuracy`: delete it after a change to the product.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from app.arrays import UNKNOWN, Floats
from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import geometry_of, prepare
from app.learners.estimate.evidence import Evidence
from app.learners.events import Configured
from app.learners.loop import Loop
from app.learners.simulation import Run, simulate
from benchmarks import datasets, sslbook
from benchmarks.datasets import Dataset
from benchmarks.runs import print_table

ANSWERS = (100, 400, 1000)
EARLY = (100, 400)
CHECKPOINTS = (100, 200, 400, 1000)
# These are the edges of the bands of confidence.
BANDS = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995, 1.01)
SETS = (
    "mnist10k",
    "pendigits",
    "letter",
    "banking77",
    "banking77-tfidf",
    "agnews",
    "sms-spam",
    "adult",
)
BUNDLED = ("digits", "breast_cancer", "wine")
PEERS = ("scikit_activeml", "graphlearning")
NOISE = 0.05
LAG = 2
RARE_SHARE = 0.01
REVIEWED_SHARE = 0.1


@cache
def load(name: str, data: Path) -> Dataset:
    if name not in sslbook.SETS:
        return datasets.load(name, data)
    geometry, truth, _ = sslbook.load(name, data)
    return Dataset(geometry, truth, int(truth.max()) + 1)


def run(
    pool: Dataset, seed: int, budget: int, strategy: str, propagator: str | None = None, **how: Any
) -> Run:
    config = Configured(
        rows=len(pool.truth),
        classes=pool.classes,
        seed=seed,
        strategy=strategy,
        propagator=propagator,
        budget=budget,
    )
    return simulate(pool.geometry, [config], pool.truth, **how)


def errors(pool: Dataset, seed: int, at: Sequence[int], strategy: str, **how: Any) -> list[float]:
    result = run(pool, seed, at[-1], strategy, checkpoints=at[:-1], **how)
    return [*(result.curve[answers] for answers in at[:-1]), result.error]


def inspected(pool: Dataset, seed: int, strategy: str = "auto") -> list[list[float]]:
    """Run one seed, and return a line of numbers for each of CHECKPOINTS.

    A line starts with the error, its estimate, and the two ends of the estimate's range. Then comes
    the share of the wrong labels that are in the least confident tenth. Last come the rows, the
    expected wrong labels and the actual wrong labels of each band of confidence.
    """
    found = []

    def inspect(loop: Loop) -> None:
        if len(loop.history.ledger.answers) not in CHECKPOINTS:
            return
        evidence = Evidence.of(loop.snapshot())
        risk, guessed = evidence.risk(), evidence.pool.people.labels == UNKNOWN
        wrong, risks = (evidence.guesses.labels != pool.truth)[guessed], risk.machine[guessed]
        reviewed = np.argsort(-risks)[: int(REVIEWED_SHARE * len(risks))]
        caught = wrong[reviewed].sum() / max(wrong.sum(), 1)
        bands = [np.histogram(1 - risks, BANDS, weights=w)[0] for w in (None, risks, 1.0 * wrong)]
        true = wrong.sum() / len(pool.truth)
        found.append(np.hstack([true, risk.error, risk.low, risk.high, caught, *bands]).tolist())

    budget = max(count for count in CHECKPOINTS if count < len(pool.truth) / 3)
    run(pool, seed, budget, strategy, on_answer=inspect)
    return found


def measured(
    data: Path, key: str, name: str, measure: Callable[[Dataset, int], Any], seeds: int
) -> Floats:
    """Measure a set with each seed, and return a row for each. `key` names it in the cache."""
    folder = datasets.CACHE / "accuracy"
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{key}-{name}-{seed}.json" for seed in range(seeds)]
    for seed, path in enumerate(paths):
        if not path.exists():
            path.write_text(json.dumps(measure(load(name, data), seed)))
    return np.array([json.loads(path.read_text()) for path in paths])


def first_rare_answer(pool: Dataset, seed: int) -> float:
    """Thin out the class that the seed names, prepare the pool anew, and wait for that class."""
    rare = seed % pool.classes
    others = np.flatnonzero(pool.truth != rare)
    members = np.random.default_rng(seed).permutation(np.flatnonzero(pool.truth == rare))
    rows = np.append(others, members[: int(len(others) * RARE_SHARE / (1 - RARE_SHARE))])
    geometry = geometry_of(pool.geometry.points[rows], pool.classes, seed=seed)
    result = run(Dataset(geometry, pool.truth[rows], pool.classes), seed, 100, "auto")
    said = list(result.loop.history.ledger.answers.values())
    return said.index(rare) + 1 if rare in said else np.inf


@dataclass(frozen=True)
class Benchmark:
    data: Path
    sets: Sequence[str]
    seeds: int
    peer_seeds: int

    def errors(self) -> None:
        rows = [[name, cell(self._auto(name)), spread(self._auto(name))] for name in self.sets]
        print_table(["Error % at 100 / 400 / 1,000", "`auto`", "Standard error"], rows)

    def peers(self) -> None:
        found = {name: {"auto": self._auto(name)} | self._peers(name) for name in self.sets}
        rows = []
        for name, by_method in found.items():
            ours, *others = (runs.mean(axis=0) for runs in by_method.values())
            ratio = _joined(ours / np.min(others, axis=0), 2)
            rows.append([name, *map(cell, list(by_method.values())[1:]), ratio])
        print_table(["Error %", *list(found[self.sets[0]])[1:], "`auto` ÷ the best"], rows)

    def lag(self) -> None:
        rows, costs = [], []
        for name in self.sets:
            lagged = self._measure("lag", name, partial(errors, at=EARLY, strategy="auto", lag=LAG))
            prompt = self._auto(name)[:, : len(EARLY)]
            late, early = np.log(lagged.mean(axis=0)), np.log(prompt.mean(axis=0))
            # Error falls about as a power of the answers, which turns more error into more answers.
            power = (early[0] - early[1]) / np.log(EARLY[1] / EARLY[0])
            costs.append((late - early) / power)
            rows.append([name, cell(lagged), _joined(100 * np.expm1(costs[-1]), 0)])
        rows.append(["Median", "", _joined(100 * np.expm1(np.median(costs, axis=0)), 0)])
        print_table(["Error % at 100 / 400", f"Lag {LAG}", "% more answers"], rows)

    def noise(self) -> None:
        methods = [("auto", "stack"), ("random", "stack"), ("random", "logistic")]
        rows = [[name] for name in self.sets]
        for row in rows:
            for strategy, propagator in methods:
                noisy = partial(errors, at=EARLY, strategy=strategy, propagator=propagator)
                key = f"noise-{strategy}-{propagator}"
                row.append(cell(self._measure(key, row[0], partial(noisy, noise=NOISE))))
        print_table(["Error % at 100 / 400", *(f"`{a}` + `{b}`" for a, b in methods)], rows)

    def rare(self) -> None:
        firsts = self._measure("rare", "pendigits", first_rare_answer)
        print(f"The 1% class of pendigits came at answers {_joined(firsts, 0)}\n")

    def large(self) -> None:
        runs = self._measure("auto", "mnist70k", partial(errors, at=EARLY, strategy="auto"))
        print(f"mnist70k, error % at 100 / 400: {cell(runs)}, standard error {spread(runs)}\n")

    def bundled(self) -> None:
        """Measure some sets that played no part in developing the defaults."""
        rows = []
        for name in BUNDLED:
            points, truth = getattr(import_module("sklearn.datasets"), f"load_{name}")(
                return_X_y=True
            )
            classes = int(truth.max()) + 1
            inputs = Inputs(len(truth), points.astype(np.float32), pixels=name == "digits")
            pool = Dataset(prepare(inputs, Recipe(classes=classes)).geometry, truth, classes)
            rows.append([name])
            for strategy in ("auto", "margin", "random"):
                runs = [errors(pool, seed, (30, 100), strategy) for seed in range(self.seeds)]
                rows[-1].append(cell(np.array(runs)))
        print_table(["Error % at 30 / 100", "`auto`", "`margin`", "`random`"], rows)

    def _auto(self, name: str) -> Floats:
        return self._measure("auto", name, inspected)[:, np.isin(CHECKPOINTS, ANSWERS), 0]

    def _peers(self, name: str) -> dict[str, Floats]:
        peers = import_module("benchmarks.peers")
        methods = {"margin": partial(errors, at=ANSWERS, strategy="margin")} | {
            peer.replace("_", "-"): partial(getattr(peers, peer), checkpoints=ANSWERS)
            for peer in PEERS
        }
        return {
            peer: self._measure(f"peer-{peer}", name, how, self.peer_seeds)
            for peer, how in methods.items()
        }

    def _measure(
        self, key: str, name: str, measure: Callable[[Dataset, int], Any], seeds: int | None = None
    ) -> Floats:
        return measured(self.data, key, name, measure, seeds or self.seeds)


def _joined(values: Sequence[float] | Floats, digits: int) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)


def cell(runs: Floats) -> str:
    means = 100 * runs.mean(axis=0)
    return " / ".join(f"{mean:.{1 if mean >= 10 else 2}f}" for mean in means)


def spread(runs: Floats) -> str:
    return _joined(100 * runs.std(axis=0) / np.sqrt(max(len(runs) - 1, 1)), 2)


def main() -> None:
    parts = ["errors", "peers", "lag", "noise", "rare", "large", "bundled"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peer-seeds", type=int, default=1)
    args = parser.parse_args()
    benchmark = Benchmark(args.data, args.sets, args.seeds, args.peer_seeds)
    for part in args.parts:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
