"""Measure each propagator's time and memory on a generated pool of Gaussian classes.

python -m benchmarks.propagator_sizes [--rows 1000000] [--classes 10] [--labels 400] [--methods svm]
"""

import argparse
import time
import tracemalloc

import numpy as np

from app.geometry.prepare import geometry_of
from app.learners.propagators import propagator_named
from benchmarks.sslbook import METHODS, unlabeled_error

DIMENSIONS = 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("--labels", type=int, default=400)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    truth = rng.integers(args.classes, size=args.rows)
    centers = rng.standard_normal((args.classes, DIMENSIONS), np.float32)
    points = centers[truth] + rng.standard_normal((args.rows, DIMENSIONS), np.float32)
    geometry = geometry_of(points, args.classes)
    print("| Propagator | Error % | CPU s | Peak MB |\n| --- | --- | --- | --- |")
    for method in args.methods:
        if (propagator_named(method).max_rows or args.rows) < args.rows:
            continue
        tracemalloc.start()
        began = time.process_time()
        error = unlabeled_error(method, geometry, truth, np.arange(args.labels), seed=0)
        seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| `{method}` | {error:.1f} | {seconds:.0f} | {peak / 1e6:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
