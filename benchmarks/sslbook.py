"""Run every propagator on the benchmark of Chapelle, Schölkopf and Zien, beside its results.

python -m benchmarks.sslbook DATA_FOLDER [--methods stack svm] [--sets COIL BCI] [--splits 3]
"""

import argparse
import hashlib
import time
from dataclasses import replace
from math import nan
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import app.geometry
from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.mvu import mvu
from app.geometry.parallel import HERE
from app.geometry.prepare import geometry_of
from app.geometry.representations import COMPONENTS
from app.geometry.spectral import graph_spectrum
from app.learners.propagators import PROPAGATORS, propagator_named

SETS = ("g241c", "g241d", "Digit1", "USPS", "COIL", "BCI", "Text")
# These are the test errors in percent with 100 labels, from "Semi-Supervised Learning" (2006).
# The book leaves some cells empty.
PUBLISHED = {
    "nearest": (40.28, 37.49, 6.12, 7.64, 23.27, 44.83, 30.77),
    "svm": (23.11, 24.64, 5.53, 9.75, 22.93, 34.31, 26.45),
    "harmonic": (22.05, 28.20, 3.15, 6.36, 10.03, 46.22, 25.71),
    "tsvm": (18.46, 22.42, 6.15, 9.77, 25.80, 33.25, 24.52),
    "cluster_kernel": (13.49, 4.95, 3.79, 9.68, 21.99, 35.17, 24.38),
    "entropy": (20.97, 25.36, 7.28, 12.21, 29.48, 28.89, 24.86),
    "lds": (18.04, 23.74, 3.46, 4.96, 13.72, 43.97, 23.15),
    "laplacian_rls": (24.36, 26.46, 2.92, 4.68, 11.92, 31.36, 23.57),
    "sgt": (17.41, 9.11, 2.61, 6.80, nan, 45.03, 23.09),
    "discrete": (43.65, 41.65, 2.77, 4.68, 9.61, 47.67, 24.00),
    "data_dependent": (20.31, 32.82, 2.44, 5.10, 11.46, 47.47, nan),
    "chm": (24.82, 25.67, 3.79, 7.65, nan, 36.03, nan),
    "mvu+nearest": (43.01, 38.20, 2.83, 6.50, 28.71, 47.89, 32.83),
    "eigenmaps+nearest": (43.93, 42.45, 3.89, 5.81, 17.35, 48.67, 30.11),
}
# The sets come as numbers, without the words that naive Bayes counts.
METHODS = [name for name in PROPAGATORS if name != "em_naive_bayes"]
CACHE = Path(".cache/sslbook")


def load(name: str, data: Path) -> tuple[Geometry, Ints, Ints]:
    """Return a set's geometry, its true labels, and the labeled rows of each official split."""
    arrays = np.load(data / "sslbook" / f"{name}.npz")
    truth = arrays["y"].astype(np.int32)
    cached = CACHE / f"{name}-{_geometry_version()}.npz"
    if not cached.exists():
        if "X" in arrays:
            points = arrays["X"]
        else:
            parts = arrays["data"], arrays["indices"], arrays["indptr"]
            points = csr_array(parts, shape=tuple(arrays["shape"])).toarray()
        geometry = geometry_of(points.astype(np.float32), classes=int(truth.max()) + 1)
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(cached, **geometry.to_arrays())
    return Geometry.from_arrays(dict(np.load(cached))), truth, arrays["labeled100"]


def _geometry_version() -> str:
    sources = sorted(Path(app.geometry.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def eigenmaps(geometry: Geometry) -> Floats:
    """Return the Laplacian eigenmaps of Belkin and Niyogi (2003)."""
    vectors = graph_spectrum(geometry.graph, COMPONENTS + 1, 0, HERE).vectors
    return np.asarray(vectors[:, 1:] / np.sqrt(geometry.graph.sum(axis=1))[:, None], np.float32)


# These rows of the table embed the pool first, and then run a propagator on the new coordinates.
EMBEDDINGS = {
    "mvu+nearest": lambda geometry: mvu(geometry.points, COMPONENTS, 0),
    "eigenmaps+nearest": eigenmaps,
}


def unlabeled_error(method: str, geometry: Geometry, truth: Ints, rows: Ints, seed: int) -> float:
    """Return the error in percent on the other rows, given the labels of `rows`."""
    known = np.full(len(truth), UNKNOWN, np.int32)
    known[rows] = truth[rows]
    guesses = propagator_named(method).propagate(geometry, known, seed)
    return 100 * float(np.mean((guesses.labels != truth)[known == UNKNOWN]))


def mean_error(method: str, geometry: Geometry, truth: Ints, splits: Ints) -> float:
    if method in EMBEDDINGS:
        method, geometry = "nearest", replace(geometry, points=EMBEDDINGS[method](geometry))
    errors = [unlabeled_error(method, geometry, truth, rows, n) for n, rows in enumerate(splits)]
    return float(np.mean(errors))


def _line(name: str, errors: Floats, compared: Bools, last: str = "") -> str:
    """The mean is over the `compared` cells. Any other figure stands in parentheses."""
    cells = [
        "-" if np.isnan(error) else f"{error:.1f}" if counts else f"({error:.1f})"
        for error, counts in zip(errors, compared, strict=True)
    ]
    mean = f"{errors[compared].mean():.1f}" if compared.any() else "-"
    return f"| {' | '.join([name, *cells, mean, last])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    methods = [*METHODS, *EMBEDDINGS]
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--splits", type=int, choices=range(1, 13), default=12)
    args = parser.parse_args()
    sets = [load(name, args.data) for name in args.sets]
    columns = [SETS.index(name) for name in args.sets]
    print(f"| Error % | {' | '.join(args.sets)} | Mean | CPU s a run |")
    print("| --- " * (len(sets) + 3) + "|")
    for method in args.methods:
        began = time.process_time()
        errors = np.array(
            [mean_error(method, pool, truth, rows[: args.splits]) for pool, truth, rows in sets]
        )
        seconds = (time.process_time() - began) / (len(sets) * args.splits)
        published = np.array(PUBLISHED.get(method, [0] * len(SETS)))[columns]
        compared = ~np.isnan(published)
        print(_line(f"`{method}`", errors, compared, f"{seconds:.2f}"), flush=True)
        if method in PUBLISHED:
            print(_line("*published*", published, compared))


if __name__ == "__main__":
    main()
