"""Turn a pool's values into everything that the learners need."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints, Sparse
from app.geometry import large_graph, large_ward
from app.geometry.blocks import by_blocks, is_large, picked
from app.geometry.encoder_choice import encode
from app.geometry.featurizer import Featurizer
from app.geometry.geometry import Geometry, Space
from app.geometry.inputs import Inputs, Progress, Recipe, check_recipe, no_progress
from app.geometry.neighbor_graph import distinct_rows, neighbor_graph, smooth, with_copies
from app.geometry.parallel import Workers, workers_at
from app.geometry.representations import Representations, tree_dimensions
from app.geometry.spectral import SpectrumOf, spectrum_of
from app.geometry.tree import Tree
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
    languages: list[str]

    @property
    def resolved(self) -> dict[str, str]:
        """What the defaults and `auto` came to."""
        found = {"encoder": self.encoder, "representation": self.representation}
        for made in self.featurizer.choices().values():
            found |= {name: made[name] for name in ("text_model", "image_model") if name in made}
        return found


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
        points, featurizer, encoder, warnings, languages = encode(inputs, recipe, workers)
        within = featurizer.views_within(points)
        views = {name: space_of(part, recipe, workers) for name, part in within.items()}
        geometry = replace(_geometry(points, recipe, known, workers), views=views)
        if inputs.texts is not None:
            geometry = replace(geometry, words=word_counts(inputs.texts, workers))
    if inputs.rows > 1 and not points.any():
        warnings.append(ALL_ALIKE)
    return Prepared(geometry, featurizer, encoder, recipe.representation, warnings, languages)


def geometry_of(
    points: Floats, classes: int = 2, representation: str = "auto", seed: int = 0
) -> Geometry:
    """Return the geometry that a pool gets when it is uploaded with these vectors."""
    recipe = Recipe(representation=representation, classes=classes, seed=seed)
    return prepare(Inputs(len(points), vectors=points), recipe).geometry


def space_of(points: Floats, recipe: Recipe, workers: Workers) -> Space:
    """Return what the stack needs of an extra view, which is all but the graph and the tree."""
    shape = _shape_of(points, recipe, _dimensions(recipe), workers)
    return Space(points, shape.for_all(shape.smoothed), shape.embedding(_dimensions(recipe)))


def _geometry(points: Floats, recipe: Recipe, known: Ints | None, workers: Workers) -> Geometry:
    count = max(_dimensions(recipe), tree_dimensions(recipe.classes))
    shape = _shape_of(points, recipe, count, workers)
    tree = _tree(shape, recipe, known, workers)
    graph = shape.graph
    if shape.has_copies and is_large(len(points)):
        graph = large_graph.with_copies(graph, shape.firsts, shape.place_of, workers.progress)
    elif shape.has_copies:
        graph = with_copies(graph, shape.firsts, shape.place_of)
    embedding = shape.embedding(_dimensions(recipe))
    return Geometry(points, shape.for_all(shape.smoothed), embedding, graph, tree)


class _Shape(NamedTuple):
    """The graph of a pool's distinct rows, and what follows from it."""

    firsts: Ints
    place_of: Ints
    distinct: Floats
    graph: Sparse
    smoothed: Floats
    spectrum: SpectrumOf

    @property
    def has_copies(self) -> bool:
        return len(self.firsts) < len(self.place_of)

    def for_all(self, array: Floats) -> Floats:
        """Give each row its entry from an array about the distinct rows."""
        return picked(array, self.place_of) if self.has_copies else array

    def embedding(self, dimensions: int) -> Floats:
        return by_blocks(
            lambda span: self.spectrum(self.place_of[span]).embedding(dimensions),
            len(self.place_of),
        )


def _shape_of(points: Floats, recipe: Recipe, eigenvectors: int, workers: Workers) -> _Shape:
    # Copies of a row would fill each other's lists of neighbors and cut the graph into islands.
    firsts, place_of = distinct_rows(points)
    distinct = points if len(firsts) == len(points) else picked(points, firsts)
    if is_large(len(distinct)):
        graph = large_graph.neighbor_graph(distinct, recipe.seed, workers)
        smoothed = large_graph.smooth(distinct, graph, workers.progress)
    else:
        graph = neighbor_graph(distinct, recipe.seed, workers)
        smoothed = smooth(distinct, graph)
    spectrum = spectrum_of(distinct, graph, eigenvectors, recipe.seed, workers)
    return _Shape(firsts, place_of, distinct, graph, smoothed, spectrum)


def _tree(shape: _Shape, recipe: Recipe, known: Ints | None, workers: Workers) -> Tree:
    representations = Representations(
        shape.distinct, shape.smoothed, shape.spectrum, recipe, workers, shape.place_of, known
    )
    coordinates = shape.for_all(getattr(representations, recipe.representation)())
    if is_large(len(coordinates)):
        return large_ward.ward_tree(coordinates, recipe.seed, workers)
    return ward_tree(coordinates, recipe.seed, workers.progress)


def _dimensions(recipe: Recipe) -> int:
    """The width of the embedding. More classes need more eigenvectors."""
    return min(max(60, 4 * recipe.classes), 100)
