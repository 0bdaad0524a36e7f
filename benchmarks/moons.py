"""Label two generated moons from one label in each.

The example is from Chapelle, "A taxonomy of semi-supervised learning algorithms" (2005).

python -m benchmarks.moons
"""

import numpy as np
from sklearn.datasets import make_moons

from app.arrays import UNKNOWN, Ints
from app.geometry.geometry import Geometry
from app.geometry.prepare import geometry_of
from app.learners.propagators import propagator_named
from benchmarks.plots import plot
from benchmarks.sslbook import METHODS, unlabeled_error

ROWS, NOISE = 1_000, 0.08
SEEDS = range(10)
DRAWN = ("svm", "harmonic", "laplacian_rls")


def moons(seed: int) -> tuple[Geometry, Ints, Ints]:
    """Return the geometry, the true labels, and one random row of each moon."""
    points, truth = make_moons(ROWS, noise=NOISE, random_state=seed)
    return geometry_of(points.astype(np.float32)), truth, np.unique(truth, return_index=True)[1]


def draw(geometry: Geometry, truth: Ints, rows: Ints) -> None:
    known = np.full(ROWS, UNKNOWN, np.int32)
    known[rows] = truth[rows]
    with plot("moons", columns=len(DRAWN)) as panels:
        for method, axes in zip(DRAWN, panels, strict=True):
            labels = propagator_named(method).propagate(geometry, known, 0).labels
            axes.scatter(*geometry.points.T, s=5, c=[f"C{label}" for label in labels])
            colors = [f"C{label}" for label in truth[rows]]
            axes.scatter(*geometry.points[rows].T, s=220, c=colors, marker="*", edgecolors="black")
            axes.set(title=f"{method}: {np.mean(labels != truth):.1%} wrong", xticks=[], yticks=[])


def main() -> None:
    pools = [moons(seed) for seed in SEEDS]
    print("| Propagator | Mean error % | Worst |\n| --- | --- | --- |")
    for method in METHODS:
        errors = [unlabeled_error(method, *pool, seed) for seed, pool in enumerate(pools)]
        print(f"| `{method}` | {np.mean(errors):.1f} | {max(errors):.1f} |", flush=True)
    draw(*pools[0])


if __name__ == "__main__":
    main()
