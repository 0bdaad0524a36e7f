"""From a pool's values to everything that the learners need."""

from dataclasses import dataclass, replace

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.featurizer import Featurizer
from app.geometry.graph import distinct_rows, neighbor_graph, smooth, with_copies
from app.geometry.inputs import Inputs, Progress, Recipe, check_recipe, no_progress
from app.geometry.matrices import unit_rows
from app.geometry.model import Geometry
from app.geometry.spectral import spectrum_of
from app.geometry.ward import ward_tree
from app.geometry.words import word_counts
from app.geometry.workers import Workers, workers_at

EMBEDDING_DIMENSIONS = 80


@dataclass(frozen=True)
class Prepared:
    geometry: Geometry
    featurizer: Featurizer
    encoder: str
    representation: str
    warnings: list[str]


def prepare(
    inputs: Inputs, recipe: Recipe, known: Ints | None = None, progress: Progress = no_progress
) -> Prepared:
    """`known` has a label or UNKNOWN per row. Only the guided representation looks at it."""
    check_recipe(
        recipe,
        rows=inputs.rows,
        has_text=inputs.texts is not None,
        has_images=inputs.images is not None,
        has_vectors=inputs.vectors is not None,
        has_known_labels=known is not None and bool(np.any(known != UNKNOWN)),
    )
    if recipe.representation == "auto":
        recipe = replace(recipe, representation="spectral")
    featurizer = Featurizer.unfitted(
        "" if recipe.encoder == "tfidf" else recipe.text_model, "", recipe.seed
    )
    with workers_at(recipe.dask_scheduler, progress) as workers:
        geometry = _geometry(featurizer.transform(inputs, workers), recipe, known, workers)
    if inputs.texts is not None:
        geometry = replace(geometry, words=word_counts(inputs.texts))
    return Prepared(geometry, featurizer, recipe.encoder, recipe.representation, [])


def geometry_of(
    points: Floats, classes: int = 2, representation: str = "auto", seed: int = 0
) -> Geometry:
    """The geometry of a pool that is uploaded with these vectors."""
    recipe = Recipe(representation=representation, classes=classes, seed=seed)
    return prepare(Inputs(len(points), vectors=points), recipe).geometry


def _geometry(points: Floats, recipe: Recipe, known: Ints | None, workers: Workers) -> Geometry:
    # Copies of a row would fill each other's lists of neighbors and cut the graph into islands.
    firsts, place_of = distinct_rows(points)
    rows = slice(None) if len(firsts) == len(points) else place_of
    distinct = points if len(firsts) == len(points) else points[firsts]
    graph = neighbor_graph(distinct, recipe.seed, workers)
    dimensions = min(max(20, 2 * recipe.classes), 160)
    spectrum = spectrum_of(
        distinct, graph, max(dimensions, EMBEDDING_DIMENSIONS), recipe.seed, workers
    )
    places = (
        distinct if recipe.representation == "raw" else unit_rows(spectrum.vectors[:, :dimensions])
    )
    return Geometry(
        points,
        smooth(distinct, graph)[rows],
        spectrum.embedding(EMBEDDING_DIMENSIONS)[rows],
        with_copies(graph, firsts, place_of),
        ward_tree(places[rows], recipe.seed, workers.progress),
    )
