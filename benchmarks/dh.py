"""Run DH on real pools, and repeat Figure 15 of Dasgupta, "Two faces of active learning".

    python -m benchmarks.dh DATA_FOLDER

Annotators are simulated. It prints the tables of docs/dh.md and draws its plot.
"""

import argparse
from pathlib import Path

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import prepare
from app.geometry.tree import Tree
from app.learners.propagators.logistic import fit_logistic
from benchmarks.datasets import Dataset, load, read
from benchmarks.plots import plot
from benchmarks.runs import print_table, run

CHECKPOINTS = (100, 400, 1000)
CASES = (
    ("mnist10k", "raw", {"beta": 2}),
    ("mnist10k", "raw", {}),
    ("mnist10k", "auto", {}),
    ("mnist10k", "auto", {"select": "size"}),
    ("mnist10k", "auto", {"select": "classifier"}),
    ("mnist10k", "auto", {"batch": 20}),
    ("pendigits", "auto", {}),
)
MOST_CLUSTERS = 1000
BUDGETS = (100, 200, 400, 1000, 2000, 5000, 10_000)


def errors(data: Path, seeds: int) -> None:
    table = []
    for name, representation, options in CASES:
        pool = load(name, data, representation)
        runs = [run(pool, "dh", seed, 1000, CHECKPOINTS, **options) for seed in range(seeds)]
        curves = 100 * np.array([[done.curve[count] for count in CHECKPOINTS] for done in runs])
        cells = [f"{column.mean():.1f} ± {column.std():.1f}" for column in curves.T]
        named = ", ".join(f"`{key}={value}`" for key, value in options.items())
        table.append([name, f"`{representation}`", named, *cells])
    answers = (f"{count:,} answers" for count in CHECKPOINTS)
    print_table(["Pool", "Representation", "Options", *answers], table)


def best_prunings(tree: Tree, truth: Ints) -> Floats:
    """Return the least error of a pruning with 1, 2, ... clusters, if every label were known."""
    counts = list(np.eye(truth.max() + 1, dtype=int)[truth])
    wrong = [np.zeros(1)] * tree.rows
    for a, b in tree.children.tolist():
        counts.append(counts[a] + counts[b])
        short, long = sorted((wrong[a], wrong[b]), key=len)
        joined = np.full(len(short) + len(long), np.inf)
        joined[0] = counts[-1].sum() - counts[-1].max()
        for clusters, cost in enumerate(short, start=1):
            span = joined[clusters : clusters + len(long)]
            np.minimum(span, cost + long, out=span)
        wrong.append(joined[:MOST_CLUSTERS])
    return wrong[-1] / tree.rows


def figure_15(data: Path, seeds: int) -> None:
    inputs, truth = read("mnist10k", data)
    prepared = prepare(inputs, Recipe(representation="raw", classes=10))
    pool, points = Dataset(prepared.geometry, truth, 10), prepared.geometry.points
    images, digits = _test_images(data)
    test = prepared.featurizer.transform(Inputs(len(images), images, pixels=True))

    def test_error(rows: Ints, labels: Ints) -> float:
        seen, classes = np.unique(labels, return_inverse=True)
        scores = fit_logistic(points[rows], classes).scores(test)
        return float(np.mean(seen[scores.argmax(axis=1)] != digits))

    def both(seed: int, budget: int) -> tuple[float, float]:
        labeling = run(pool, "dh", seed, budget).loop.labeling()
        rows = np.random.default_rng(seed).permutation(len(truth))[:budget]
        return test_error(np.arange(len(truth)), labeling.labels), test_error(rows, truth[rows])

    curves = np.mean([[both(seed, budget) for budget in BUDGETS] for seed in range(seeds)], axis=0)
    active, passive = curves.T
    prunings = {
        "raw": best_prunings(pool.geometry.tree, truth),
        "auto": best_prunings(load("mnist10k", data).geometry.tree, truth),
    }
    sizes = (10, 50, 200, 1000)
    print_table(
        ["Best pruning", *(f"{size:,} clusters" for size in sizes)],
        [[f"`{name}`", *(f"{e[size - 1]:.1%}" for size in sizes)] for name, e in prunings.items()],
    )
    print_table(
        ["Test error", *(f"{budget:,}" for budget in BUDGETS)],
        [["DH", *(f"{e:.1%}" for e in active)], ["Random", *(f"{e:.1%}" for e in passive)]],
    )
    with plot("dh-figure-15", columns=2) as (left, right):
        for name, least in prunings.items():
            left.plot(np.arange(1, len(least) + 1), 100 * least, label=f"representation={name}")
        left.set(title="Error of the best pruning", xlabel="Clusters", ylabel="%", ylim=(0, 40))
        right.plot(BUDGETS, 100 * active, "o-", label="DH")
        right.plot(BUDGETS, 100 * passive, "o-", label="random")
        right.set(title="Test error of logistic regression", xlabel="Answers", xscale="log")
        left.legend()
        right.legend()


def _test_images(data: Path) -> tuple[Floats, Ints]:
    """Take 200 images of each digit from MNIST's test split, as the paper does."""
    with np.load(data / "mnist.npz") as file:
        images, digits = file["X"][~file["train"]], file["y"][~file["train"]]
    rows = np.concatenate([np.flatnonzero(digits == digit)[:200] for digit in range(10)])
    return images[rows].astype(np.float32), digits[rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    errors(given.data, given.seeds)
    figure_15(given.data, given.seeds)


if __name__ == "__main__":
    main()
