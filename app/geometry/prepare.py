"""Turn a pool's values into everything that the learners need."""

from dataclasses import dataclass, replace

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.encoder_choice import encode
from app.geometry.featurizer import Featurizer
from app.geometry.geometry import Geometry
from app.geometry.inputs import Inputs, Progress, Recipe, check_recipe, no_progress
from app.geometry.neighbor_graph import distinct_rows, neighbor_graph, smooth, with_copies
from app.geometry.parallel import Workers, workers_at
from app.geometry.representations import Representations, tree_dimensions
from app.geometry.spectral import spectrum_of
from app.geometry.ward import ward_tree
from app.geometry.words import word_counts

ALL_ALIKE = (
    "The rows' features are all alike, so an answer tells nothing about the other rows. "
    "Check which columns are used as features."
)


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
    """Encode the rows and build their geometry.

    `known` has a label or UNKNOWN for each row. Only the guided representation looks at it.
    """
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
    with workers_at(recipe.dask_scheduler, progress) as workers:
        points, featurizer, encoder, warnings = encode(inputs, recipe, workers)
        geometry = _geometry(points, recipe, known, workers)
    if inputs.rows > 1 and not points.any():
        warnings.append(ALL_ALIKE)
    if inputs.texts is not None:
        geometry = replace(geometry, words=word_counts(inputs.texts, progress))
    return Prepared(geometry, featurizer, encoder, recipe.representation, warnings)


def geometry_of(
    points: Floats, classes: int = 2, representation: str = "auto", seed: int = 0
) -> Geometry:
    """Return the geometry that a pool gets when it is uploaded with these vectors."""
    recipe = Recipe(representation=representation, classes=classes, seed=seed)
    return prepare(Inputs(len(points), vectors=points), recipe).geometry


def _geometry(points: Floats, recipe: Recipe, known: Ints | None, workers: Workers) -> Geometry:
    # Copies of a row would fill each other's lists of neighbors and cut the graph into islands.
    firsts, place_of = distinct_rows(points)
    rows = slice(None) if len(firsts) == len(points) else place_of
    distinct = points if len(firsts) == len(points) else points[firsts]
    graph = neighbor_graph(distinct, recipe.seed, workers)
    smoothed = smooth(distinct, graph)
    dimensions = min(max(60, 4 * recipe.classes), 100)  # More classes need more eigenvectors.
    count = max(dimensions, tree_dimensions(recipe.classes))
    spectrum = spectrum_of(distinct, graph, count, recipe.seed, workers)
    representations = Representations(
        distinct, smoothed, spectrum, recipe, workers, place_of, known
    )
    tree = ward_tree(
        getattr(representations, recipe.representation)()[rows], recipe.seed, workers.progress
    )
    embedding = spectrum.embedding(dimensions)[rows]
    return Geometry(points, smoothed[rows], embedding, with_copies(graph, firsts, place_of), tree)
