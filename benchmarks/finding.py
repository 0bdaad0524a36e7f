"""Measure the figures of docs/find.md, with simulated annotators.

python -m benchmarks.finding DATA_FOLDER [--parts screening nothing names digits] [--seeds 3]

ASReview needs `pip install -r benchmarks/requirements.txt`, or `--peer-python` with the Python of
an environment that has it. Finished runs are kept in `.cache/accuracy`: delete it after a change to
the product.
"""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.learners.estimate.evidence import Evidence
from app.learners.estimate.remaining import remaining
from app.learners.events import Configured, Event, Imported, Named
from app.learners.loop import Loop
from app.learners.simulation import Team
from benchmarks.accuracy import measured
from benchmarks.datasets import SCREENING, Dataset
from benchmarks.runs import print_table

SOUGHT = 1
SHARES = (0.8, 0.95)
ESTIMATED_AT = (50, 100, 200, 400)
NAMED_AT = 50
DIGITS_AT = (100, 400, 1000, 2000)


def start_rows(pool: Dataset, seed: int) -> Ints:
    rng = np.random.default_rng(seed)
    return np.array([rng.choice(np.flatnonzero(pool.truth == label)) for label in (0, SOUGHT)])


def needed(pool: Dataset) -> list[int]:
    return [math.ceil(share * np.count_nonzero(pool.truth == SOUGHT)) for share in SHARES]


def answers_to_find(pool: Dataset, start: Ints, asked: list[int]) -> list[int]:
    """The start rows count among the rows found, and not among the answers."""
    found = np.cumsum(pool.truth[[*start, *asked]] == SOUGHT)
    return (np.searchsorted(found, needed(pool)) + 1 - len(start)).tolist()


def search(pool: Dataset, seed: int, start: Ints, *hints: Event) -> Iterator[Loop]:
    """Give the loop after each answer."""
    config = Configured(rows=len(pool.truth), classes=2, seed=seed, strategy="find", find=SOUGHT)
    opening: list[Event] = [config, Imported(start, pool.truth[start]), *hints]
    loop = Loop(pool.geometry, opening, estimates=False)
    team = Team(loop, [], lambda person, row, recheck: int(pool.truth[row]))
    while team.work():
        yield loop


def inspected(pool: Dataset, loop: Loop) -> list[float]:
    """The hits left, their estimate and its range, and the export's recall and precision."""
    evidence, hits = Evidence.of(loop.snapshot()), pool.truth == SOUGHT
    left = np.count_nonzero(hits & (loop.history.ledger.known == UNKNOWN))
    marked = evidence.labeling(calibrated=False).labels == SOUGHT
    right = np.count_nonzero(hits & marked)
    _, *estimate = remaining(evidence, evidence.risk())
    return [int(left), *estimate, right / hits.sum(), right / max(marked.sum(), 1)]


def screened(from_nothing: bool, pool: Dataset, seed: int) -> list[float]:
    """The answers to find each share, and then, from known rows, each of ESTIMATED_AT."""
    start, seen = start_rows(pool, seed)[: 0 if from_nothing else 2], []
    checkpoints = () if from_nothing else ESTIMATED_AT
    for answers, loop in enumerate(search(pool, seed, start), start=1):
        ledger = loop.history.ledger
        if answers in checkpoints:
            seen += inspected(pool, loop)
        is_done = np.count_nonzero(ledger.known == SOUGHT) >= needed(pool)[-1]
        if is_done and answers >= max(checkpoints, default=0):
            break
    return [*answers_to_find(pool, start, list(ledger.answers)), *seen]


def digits(pool: Dataset, seed: int) -> list[list[float]]:
    seen = []
    for answers, loop in enumerate(search(pool, seed, np.empty(0, np.int64)), start=1):
        if answers in DIGITS_AT:
            seen.append(inspected(pool, loop))
        if answers == DIGITS_AT[-1]:
            break
    return seen


def by_name(pool: Dataset, seed: int) -> list[int]:
    """The hits among the first answers for a random label: from nothing, and from its name."""
    label, found = np.random.default_rng(seed).integers(pool.classes), []
    assert pool.names is not None
    names = np.array([np.full_like(pool.names[label], np.nan), pool.names[label]])
    one = pool._replace(truth=(pool.truth == label).astype(int))
    for hints in ([], [Named(names)]):
        loop = next(islice(search(one, seed, np.empty(0, np.int64), *hints), NAMED_AT - 1, None))
        found.append(int(np.count_nonzero(loop.history.ledger.known == SOUGHT)))
    return found


@dataclass(frozen=True)
class Benchmark:
    data: Path
    seeds: int
    peer_python: str

    def screening(self) -> None:
        own = np.array([self._screened(name, from_nothing=False) for name in SCREENING])
        peer = np.array(
            [
                measured(self.data, "asreview", name, partial(self._asreview, name), self.seeds)
                for name in SCREENING
            ]
        )
        counts = own[:, :, : len(SHARES)]
        ratios = counts.mean(axis=1) / peer.mean(axis=1)
        rows = [["`find`", *map(_means, counts)], ["ASReview", *map(_means, peer)]]
        print_table(["Answers to find 80% / 95%", *SCREENING], rows)
        each, both = np.exp(np.log(ratios).mean(axis=0)), np.exp(np.log(ratios).mean())
        print(f"Geometric mean of the ratios: {each[0]:.2f} / {each[1]:.2f}, in all {both:.2f}\n")
        seen = own[:, :, len(SHARES) :].reshape(len(SCREENING), self.seeds, len(ESTIMATED_AT), -1)
        rows = [[name, *_estimates(runs)] for name, runs in zip(SCREENING, seen, strict=True)]
        print_table(["Left; estimate (range)", *map(str, ESTIMATED_AT), "In range"], rows)

    def nothing(self) -> None:
        cells = [_means(self._screened(name, from_nothing=True)) for name in SCREENING]
        print_table(["Answers to find 80% / 95%", *SCREENING], [["From nothing", *cells]])

    def names(self) -> None:
        runs = measured(self.data, "find-by-name", "banking77", by_name, self.seeds)
        print(f"banking77, hits in {NAMED_AT} answers from nothing / from a name: {_means(runs)}\n")

    def digits(self) -> None:
        runs = measured(self.data, "find-digits", "mnist70k-rare", digits, self.seeds)
        shares = [f"{recall:.1%} / {precision:.1%}" for *_, recall, precision in runs.mean(axis=0)]
        rows = [["Left; estimate (range)", *_estimates(runs)], ["Recall / precision", *shares, ""]]
        print_table(["mnist70k-rare", *map(str, DIGITS_AT), "In range"], rows)

    def _screened(self, name: str, from_nothing: bool) -> Floats:
        key = "find-from-nothing" if from_nothing else "find"
        return measured(self.data, key, name, partial(screened, from_nothing), self.seeds)

    def _asreview(self, name: str, pool: Dataset, seed: int) -> list[int]:
        start, script = start_rows(pool, seed), Path(__file__).with_name("asreview_peer.py")
        given = [script, self.data / "screening" / f"{name}.csv.gz", needed(pool)[-1], *start]
        with TemporaryDirectory() as folder:  # ASReview leaves a cache where it runs.
            command = [self.peer_python, "-P", *map(str, given)]
            printed = subprocess.check_output(command, cwd=folder)
        return answers_to_find(pool, start, json.loads(printed))


def _means(counts: Floats) -> str:
    return " / ".join(f"{count:,.0f}" for count in counts.mean(axis=0))


def _estimates(runs: Floats) -> list[str]:
    """`runs` has a line of `inspected` for each seed and checkpoint. The cells are medians."""
    left, _, low, high = runs.T[:4]
    cells = ["{:,.0f}; {:,.0f} ({:,.0f}-{:,.0f})".format(*line) for line in np.median(runs, axis=0)]
    return [*cells, f"{np.mean((np.floor(low) <= left) & (left <= np.ceil(high))):.0%}"]


def main() -> None:
    parts = ["screening", "nothing", "names", "digits"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peer-python", default=sys.executable)
    args = parser.parse_args()
    for part in args.parts:
        getattr(Benchmark(args.data.resolve(), args.seeds, args.peer_python), part)()


if __name__ == "__main__":
    main()
