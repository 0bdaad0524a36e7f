"""Measure the time and memory of preparation, and what its shortcuts cost in accuracy.

    python -m benchmarks.preparation DATA_FOLDER [--parts ward scale shortcuts blocks text ...]

Annotators are simulated. It prints the tables of docs/features.md.
"""

import argparse
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.cluster.hierarchy import linkage

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry import (
    blocks,
    large_graph,
    large_search,
    neighbors,
    sklearn_search,
    spectral,
    ward,
)
from app.geometry.featurizer import Featurizer
from app.geometry.geometry import Geometry
from app.geometry.inputs import (
    MULTILINGUAL_MODEL,
    REPRESENTATIONS,
    SECOND_TEXT_MODEL,
    TEXT_MODEL,
    Inputs,
    Recipe,
)
from app.geometry.matrices import sample_rows, spans
from app.geometry.neighbor_graph import distinct_rows
from app.geometry.neighbors import exact_neighbors
from app.geometry.prepare import prepare
from app.geometry.sentences import encode_texts
from app.geometry.text_models import text_model
from app.geometry.text_transformer import load_text_model
from app.large_arrays import large_array
from benchmarks.datasets import Dataset, load, read
from benchmarks.memory import allocated_megabytes, watching
from benchmarks.runs import print_table, run

SEEDS = range(10)
COST = ["CPU seconds", "Seconds", "Peak memory"]


def mean_errors(pool: Dataset, strategy: str, answers: list[int], seeds: range = SEEDS) -> str:
    curves = [run(pool, strategy, seed, max(answers), answers).curve for seed in seeds]
    return " / ".join(f"{np.mean([curve[count] for curve in curves]):.1%}" for count in answers)


def prepared(inputs: Inputs, truth: Ints, known: Ints | None = None, **choices: Any) -> Dataset:
    classes = int(truth.max()) + 1
    return Dataset(
        prepare(inputs, Recipe(classes=classes, **choices), known).geometry, truth, classes
    )


def features(inputs: Inputs) -> Floats:
    return Featurizer.unfitted(Recipe()).transform(inputs)


def cost_of(work: Callable[[], object]) -> list[str]:
    cpu, wall = time.process_time(), time.perf_counter()
    work()
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return [f"{cpu:.1f}", f"{wall:.1f}", f"{peak / 1e9:.2f} GB"]


def alone(measure: Callable[[Any], list[str]], argument: Any) -> list[str]:
    """Measure in a fresh process, so that the peak of memory belongs to this work alone."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(measure, argument).result()


def mnist_cost(data: Path) -> list[str]:
    inputs, truth = read("mnist70k", data)
    return cost_of(lambda: prepared(replace(inputs, pixels=False), truth))


def scipy_cost(data: Path) -> list[str]:
    points = features(read("mnist70k", data)[0])[:20_000, :50]
    return cost_of(lambda: linkage(points, "ward"))


def against_ward(data: Path) -> None:
    rows = [
        ["All of preparation, MNIST 70,000 x 784", *alone(mnist_cost, data)],
        ["scipy's Ward alone, MNIST 20,000 x 50", *alone(scipy_cost, data)],
    ]
    print_table(["Work", *COST], rows)


def recall(geometry: Geometry) -> str:
    """The share of the ten nearest rows that the graph links to, for a sample of distinct rows."""
    firsts = distinct_rows(geometry.points)[0]
    rows = firsts[sample_rows(len(firsts), 1_000, 0)]
    found = [
        (firsts[span][part.rows], part.squared_distances)
        for span in spans(len(firsts), 100_000)
        for part in [exact_neighbors(geometry.points[rows], geometry.points[firsts[span]], 11)]
    ]
    near, distances = (np.hstack(parts) for parts in zip(*found, strict=True))
    nearest = np.take_along_axis(near, distances.argsort()[:, 1:11], 1)
    return f"{np.mean(geometry.graph[np.repeat(rows, 10), nearest.ravel()] > 0):.1%}"


def synthetic(rows: int) -> tuple[Inputs, Ints]:
    """Twenty overlapping classes on a noisy, curved surface of 12 dimensions in 64."""
    rng = np.random.default_rng(0)
    centers, lift = rng.normal(0, 0.9, (20, 12)), rng.normal(0, 0.25, (12, 64))
    truth, vectors = rng.integers(20, size=rows), large_array((rows, 64), np.float32)
    for block in np.array_split(np.arange(rows), 100):
        hidden = rng.normal(centers[truth[block]], 0.6)
        vectors[block] = rng.normal(np.tanh(hidden @ lift), 0.1)
    vectors.flags.writeable = False
    return Inputs(rows, vectors=vectors), truth


def synthetic_cost(rows: int) -> list[str]:
    inputs, truth = synthetic(rows)
    pools: list[Dataset] = []
    with watching(allocated_megabytes, os.getpid(), 0.02) as sizes:
        cost = cost_of(lambda: pools.append(prepared(inputs, truth)))
    tree = pools[0].geometry.tree
    depth, level = 0, np.array([tree.root])
    while len(level := level[level >= rows]):
        depth, level = depth + 1, tree.children[level - rows].ravel()
    quality = str(depth), recall(pools[0].geometry), mean_errors(pools[0], "dh", [400], range(3))
    return [f"{rows:,}", *cost, f"{max(sizes) * 2**20 / 1e9:.2f} GB", *quality]


def scale(data: Path) -> None:
    rows = [alone(synthetic_cost, count) for count in (10_000, 100_000, 1_000_000)]
    quality = ["Tree depth", "Neighbors found", "DH error at 400"]
    print_table(["Rows of 64", *COST, "Allocated, without mapped files", *quality], rows)


def in_blocks(data: Path) -> None:
    """Prepare real pools in the way of a large one, with a search of a quarter of its width."""
    rows = []
    for name in ("mnist70k", "adult", "agnews"):
        inputs, truth = read(name, data)
        if name == "agnews":  # Its texts are read only once.
            inputs = Inputs(inputs.rows, vectors=load(name, data).geometry.points)
        forced = [
            (blocks, "WHOLE_ROWS", 5_000),
            (blocks, "BLOCK_ROWS", 2_000),
            (large_search, "EXACT_CANDIDATES", 100),
            (large_graph, "COMPARISONS_FOR_LINKS", 2_000),
        ]
        for case, settings in (("Whole, as shipped", []), ("In blocks", forced)):
            with ExitStack() as patches:
                for setting in settings:
                    patches.enter_context(patch.object(*setting))
                pool = prepared(inputs, truth)
            errors = mean_errors(pool, "dh", [400]), mean_errors(pool, "auto", [400], range(3))
            rows.append([name, case, recall(pool.geometry), *errors])
    columns = ["Neighbors found", "DH error at 400", "auto error at 400"]
    print_table(["Pool", "Preparation", *columns], rows)


def shortcuts(data: Path) -> None:
    """Force each shortcut for large pools on a pool that is small enough to do without it."""
    anchors = [(ward, "EXACT_ROWS", 0), (ward, "ANCHORS", 1_000)]
    cases = [
        ("mnist10k", "Nothing approximated", []),
        ("mnist10k", "Ward on 1,000 anchors", anchors),
        ("mnist70k", "Exact neighbors", [(neighbors, "EXACT_ROWS", 70_000)]),
        ("mnist70k", "Neighbors by cells, as shipped", []),
        (
            "mnist70k",
            "The same, with 1 row in 20 a landmark",
            [(spectral, "WHOLE_GRAPH_ROWS", 0), (spectral, "LANDMARKS", 3_500)],
        ),
    ]
    rows = []
    for name, case, settings in cases:
        with ExitStack() as patches:
            for setting in settings:
                patches.enter_context(patch.object(*setting))
            pool = prepared(*read(name, data))
        rows.append(
            [name, case, mean_errors(pool, "dh", [400]), mean_errors(pool, "auto", [400], range(3))]
        )
    print_table(["Pool", "Preparation", "DH error at 400", "auto error at 400"], rows)


def stand_in_cost(case: tuple[Path, str, str]) -> list[str]:
    data, name, missing = case
    if missing == "faiss":
        patch.object(neighbors, "search", sklearn_search).start()
    elif missing == "fastcluster":
        patch.object(ward, "linkage", linkage).start()
    inputs, truth = read(name, data)
    pools = []
    cost = cost_of(lambda: pools.append(prepared(inputs, truth)))
    errors = mean_errors(pools[0], "dh", [400]), mean_errors(pools[0], "auto", [400], range(3))
    return [name, missing, *cost, *errors]


def stand_ins(data: Path) -> None:
    """Prepare pools with the libraries that stand in where faiss or fastcluster has no wheel."""
    cases = [("pendigits", "nothing"), ("pendigits", "fastcluster")]
    cases += [("mnist70k", "nothing"), ("mnist70k", "faiss")]
    rows = [alone(stand_in_cost, (data, *case)) for case in cases]
    print_table(["Pool", "Missing", *COST, "DH error at 400", "auto error at 400"], rows)


def text(data: Path) -> None:
    """Time each way of reading texts, once its model is loaded, on the start of two sets."""
    rows = []
    for name, count in (("banking77", 1_000), ("agnews", 300)):
        texts = (read(name, data)[0].texts or [])[:count]
        speeds = []
        for model in map(text_model, (TEXT_MODEL, SECOND_TEXT_MODEL, MULTILINGUAL_MODEL)):
            load_text_model(model)
            started = time.process_time()
            encode_texts(texts, model)
            speeds.append(count / (time.process_time() - started))
        whole, started = read(name, data)[0], time.process_time()
        Featurizer.unfitted(Recipe("tfidf")).transform(whole)
        speeds.append(whole.rows / (time.process_time() - started))
        rows.append([name, *(f"{speed:,.0f}" for speed in speeds)])
    models = ["First model", "Second model", "Multilingual model", "`tfidf`"]
    print_table(["Rows per CPU second", *models], rows)


def representations(data: Path) -> None:
    """`guided` is shown 200 labels that DH does not get."""
    names = ("mnist10k", "pendigits")
    table = {representation: [f"`{representation}`"] for representation in REPRESENTATIONS[1:]}
    for name in names:
        inputs, truth = read(name, data)
        known = np.where(np.random.default_rng(0).permutation(inputs.rows) < 200, truth, UNKNOWN)
        for representation, cells in table.items():
            pool = prepared(inputs, truth, known, representation=representation)
            cells.append(mean_errors(pool, "dh", [100, 400]))
    print_table(["DH error at 100 / 400 answers", *names], list(table.values()))


PARTS = {
    "ward": against_ward,
    "scale": scale,
    "shortcuts": shortcuts,
    "blocks": in_blocks,
    "stand-ins": stand_ins,
    "text": text,
    "representations": representations,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.data)
