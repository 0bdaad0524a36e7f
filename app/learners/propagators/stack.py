"""The propagator that labels rows with the stack, whose members are weighed by the labels."""

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.geometry.geometry import Geometry
from app.learners.hints import Hints
from app.learners.labeling import Guesses
from app.learners.models.fitting import model_for
from app.learners.models.model import Model
from app.learners.propagators.poisson import Poisson
from app.learners.propagators.propagator import Propagator, guesses_without_rivals
from app.learners.propagators.samples import other_rows

# With at most this many labels for each class and in all, the members cannot be weighed well. The
# labels are then spread along the graph instead.
FEW_IN_CLASS, FEW = 3, 60
GRAPH_ROWS = 25_000  # A larger graph would keep an export waiting for seconds.
SKETCH_ROWS = 12_000


class Stack(Propagator):
    def propagate(self, geometry: Geometry, known: Ints, seed: int) -> Guesses:
        return stack_guesses(geometry, known, seed, model_for(geometry, known, seed))


def stack_guesses(geometry: Geometry, known: Ints, seed: int, model: Model | None) -> Guesses:
    """Guess every row with the stack that was fitted to the labels in `known`."""
    if model is None:
        return guesses_without_rivals(known)
    guesses = model.guesses(geometry, np.arange(geometry.rows))
    if _goes_by_graph(known, model):
        # Poisson learning's own confidences are not calibrated.
        return Guesses(Poisson().propagate(geometry, known, seed).labels, guesses.confidence)
    return guesses


def labeling_model(
    geometry: Geometry, known: Ints, seed: int, latest: Model | None, hints: Hints
) -> Model | None:
    """The model whose guesses the stack gives for these labels, if it gives a model's."""
    model = model_for(geometry, known, seed, latest, hints)
    return None if model is None or _goes_by_graph(known, model) else model


def _goes_by_graph(known: Ints, model: Model) -> bool:
    few = np.count_nonzero(known != UNKNOWN) <= min(FEW_IN_CLASS * len(model.classes), FEW)
    return bool(few) and len(known) <= GRAPH_ROWS and not model.follows_hints


def sampled_guesses(geometry: Geometry, known: Ints, seed: int, model: Model | None) -> Guesses:
    """Guess a uniform sample of rows, and repeat the guesses to the pool's length.

    They do not belong to their rows. They only tell how doubt is spread over the pool.
    """
    if model is None:
        return guesses_without_rivals(known)
    labeled, rng = np.flatnonzero(known != UNKNOWN), np.random.default_rng(seed)
    some = model.guesses(geometry, other_rows(geometry.rows, labeled, SKETCH_ROWS, rng))
    return Guesses(np.resize(some.labels, geometry.rows), np.resize(some.confidence, geometry.rows))
