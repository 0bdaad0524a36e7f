"""Measure the figures of docs/hints.md, with simulated annotators.

python -m benchmarks.hints DATA_FOLDER [--parts names model check] [--seeds 3]

Cleanlab needs `pip install -r benchmarks/requirements.txt`. Finished runs are kept in
`.cache/accuracy`: delete it after a change to the product.
"""

import argparse
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from app.arrays import Floats, Ints
from app.learners.estimate.evidence import Evidence
from app.learners.estimate.model_accuracy import accuracy_of
from app.learners.events import Configured, Event, Imported, Named, Predicted
from app.learners.hints import Predictions
from app.learners.loop import Loop
from app.learners.simulation import Run, Team, simulate
from benchmarks import datasets
from benchmarks.accuracy import cell, measured
from benchmarks.datasets import Dataset
from benchmarks.runs import print_table

ANSWERS = (0, 20, 100, 400)
NAMED_SETS = ("agnews", "banking77", "sst2")
CHECKED_SETS = ("banking77", "pendigits")
CHANGED_SHARE = 0.1

# It gives the events that bring a hint to a pool, for a seed.
Hinting = Callable[[Dataset, int], list[Event]]


def no_hints(pool: Dataset, seed: int) -> list[Event]:
    return []


def names(pool: Dataset, seed: int) -> list[Event]:
    return [Named(pool.names)]


def shuffled_names(pool: Dataset, seed: int) -> list[Event]:
    """Every label gets the name of another."""
    order = np.random.default_rng(seed).permutation(pool.classes)
    return [Named(pool.names[np.roll(order, 1)[np.argsort(order)]])]


def predicted(labels: Ints, confidence: Floats | None = None) -> list[Event]:
    sure = np.full(len(labels), np.nan) if confidence is None else confidence
    return [Predicted("model", np.arange(len(labels)), labels[:, None], sure[:, None])]


def random_predictions(pool: Dataset, seed: int) -> list[Event]:
    rng = np.random.default_rng(seed)
    return predicted(rng.integers(pool.classes, size=len(pool.truth)), rng.random(len(pool.truth)))


def gpt_labels(data: Path, pool: Dataset, seed: int) -> list[Event]:
    known, said = (
        datasets.label_names("stance", data),
        datasets.column("stance", data, "prediction"),
    )
    confidence = np.array(datasets.column("stance", data, "confidence"), np.float32)
    return predicted(np.array([known.index(label) for label in said]), confidence)


def _config(pool: Dataset, seed: int, **own: Any) -> Configured:
    return Configured(rows=len(pool.truth), classes=pool.classes, seed=seed, strategy="auto", **own)


def run(pool: Dataset, seed: int, given: list[Event], at: tuple[int, ...] = (), **own: Any) -> Run:
    return simulate(pool.geometry, [_config(pool, seed, **own), *given], pool.truth, checkpoints=at)


def errors(hinting: Hinting, pool: Dataset, seed: int) -> list[float]:
    curve = run(pool, seed, hinting(pool, seed), ANSWERS, budget=ANSWERS[-1]).curve
    return [curve[answers] for answers in ANSWERS]


def certified(hinting: Hinting, target: float, pool: Dataset, seed: int) -> list[float]:
    done = run(pool, seed, hinting(pool, seed), target_error=target)
    assert done.loop.history.certified
    return [done.answers, done.error, len(done.loop.history.audits) - 1]


def estimated_accuracy(hinting: Hinting, pool: Dataset, seed: int) -> list[float]:
    """What the dashboard says of a model after 400 answers, with the ends of its range."""
    loop = run(pool, seed, given := hinting(pool, seed), budget=ANSWERS[-1]).loop
    evidence = Evidence.of(loop.snapshot())
    return list(
        astuple(
            accuracy_of(
                Predictions(given[0].labels, given[0].confidence), evidence.labeling(), pool.classes
            )
        )
    )


def changed_labels(pool: Dataset, seed: int, to_nearest: bool) -> Ints:
    """Change a tenth of the labels: at random, or to the other class whose mean is nearest."""
    rng, labels, points = np.random.default_rng(seed), pool.truth.copy(), pool.geometry.points
    rows = rng.choice(len(labels), round(CHANGED_SHARE * len(labels)), replace=False)
    means = np.array([points[pool.truth == label].mean(axis=0) for label in range(pool.classes)])
    distances = np.square(points[rows, None] - means).sum(axis=2)
    distances[np.arange(len(rows)), labels[rows]] = np.inf
    at_random = (labels[rows] + rng.integers(1, pool.classes, len(rows))) % pool.classes
    labels[rows] = distances.argmin(axis=1) if to_nearest else at_random
    return labels


def found_by_checks(to_nearest: bool, pool: Dataset, seed: int) -> list[float]:
    """The share of the wrong labels that as many checks find: by `auto`, and by Cleanlab."""
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    given = changed_labels(pool, seed, to_nearest)
    wrong = given != pool.truth
    config = _config(pool, seed, budget=int(wrong.sum()), check_imported=True)
    loop = Loop(pool.geometry, [config, Imported(np.arange(len(given)), given)], estimates=False)
    team = Team(loop, [], lambda person, row, recheck: int(pool.truth[row]))
    while team.work():
        pass
    found = [wrong[list(loop.history.ledger.answers)].sum() / wrong.sum()]
    views = pool.geometry.views
    points = views["together"].points if "together" in views else pool.geometry.points
    classifier = LogisticRegression(C=10, max_iter=200)
    chances = cross_val_predict(classifier, points, given, cv=5, method="predict_proba")
    for method in ("self_confidence", "normalized_margin"):
        ranked = np.argsort(get_label_quality_scores(given, chances, method=method))
        found.append(wrong[ranked[: wrong.sum()]].mean())
    return found


def checked_to_certificate(pool: Dataset, seed: int) -> list[float]:
    opening = [Imported(np.arange(len(pool.truth)), changed_labels(pool, seed, to_nearest=True))]
    done = run(pool, seed, opening, target_error=0.02, check_imported=True)
    assert done.loop.history.certified
    return [done.answers, done.error, len(done.loop.history.audits) - 1]


@dataclass(frozen=True)
class Benchmark:
    data: Path
    sets: list[str]
    seeds: int

    def names(self) -> None:
        hintings = no_hints, names, shuffled_names, random_predictions
        rows = [
            [name, *(self._errors(name, h) for h in hintings)] for name in self.sets or NAMED_SETS
        ]
        header = ["No hints", "Names", "Shuffled names", "Random predictions"]
        print_table(["Error % at 0 / 20 / 100 / 400", *header], rows)

    def model(self) -> None:
        gpt = partial(gpt_labels, self.data)
        rows = [["GPT-4o's labels", self._errors("stance", gpt, "gpt")]]
        for target in (0.1, 0.05):
            runs = self._measure(f"gpt-{target}", "stance", partial(certified, gpt, target))
            rows[0].append(_to_certificate(runs))
        rows += [
            [h.__name__, self._errors("stance", h), "", ""] for h in (no_hints, random_predictions)
        ]
        print_table(["stance", "Error % at 0 / 20 / 100 / 400", "To 10%", "To 5%"], rows)
        runs = self._measure("gpt-accuracy", "stance", partial(estimated_accuracy, gpt))
        print(f"Its estimated accuracy, and the range: {cell(runs)}\n")

    def check(self) -> None:
        rows = []
        for name in self.sets or CHECKED_SETS:
            for way in ("at random", "to the nearest class"):
                found = partial(found_by_checks, way != "at random")
                runs = self._measure(f"check-{way[:2]}", name, found)
                rows.append([name, way, *(f"{share:.1%}" for share in runs.mean(axis=0))])
        header = ["`auto`", "Cleanlab, by confidence", "Cleanlab, by margin"]
        print_table(["Set", "Changed", *header], rows)
        runs = self._measure("check-certify", "pendigits", checked_to_certificate)
        print(f"pendigits, changed to the nearest class, to 2%: {_to_certificate(runs)}\n")

    def _errors(self, name: str, hinting: Hinting, key: str = "") -> str:
        return cell(self._measure(key or hinting.__name__, name, partial(errors, hinting)))

    def _measure(self, key: str, name: str, measure: Callable[[Dataset, int], Any]) -> Floats:
        return measured(self.data, f"hints-{key}", name, measure, self.seeds)


def _to_certificate(runs: Floats) -> str:
    answers, wrong, failed = runs.T
    return (
        f"{np.median(answers):,.0f} ({answers.min():,.0f}-{answers.max():,.0f}), at most "
        f"{wrong.max():.1%} wrong, {failed.sum():.0f} failed audits"
    )


def main() -> None:
    parts = ["names", "model", "check"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sets", nargs="+", choices=datasets.NAMES, default=[])
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    for part in args.parts:
        getattr(Benchmark(args.data, args.sets, args.seeds), part)()


if __name__ == "__main__":
    main()
