"""The propagator that labels rows with the stack, whose members are weighed by the labels."""

from functools import partial

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.geometry.geometry import Geometry
from app.learners.hints import Hints
from app.learners.labeling import Guesses
from app.learners.models.fitting import model_for
from app.learners.models.model import Model
from app.learners.propagators.paths import nearest_by_path, normalized_cut
from app.learners.propagators.poisson import Poisson
from app.learners.propagators.propagator import Propagator, guesses_without_rivals
from app.learners.propagators.samples import other_rows
from app.learners.scoring import guess_rows, score_rows

# With at most this many labels for each class and in all, the members cannot be weighed well. The
# labels are then spread along the graph instead.
FEW_IN_CLASS, FEW = 3, 60
GRAPH_ROWS = 25_000  # A larger graph would keep an export waiting for seconds.
SKETCH_ROWS = 12_000
# The paths' normalized cut may be up to this multiple of their rival's. While the labels are too
# few to judge by, it is the only evidence, and must be far smaller.
CUT_UNJUDGED, CUT_JUDGED = 0.5, 1.3
JUDGES = 1_000
# `auto` asks where the model is unsure, so its answers make any rival look good. They prove nothing
# if the two differ on them this many times as often as on the other rows.
MOST_BIAS = 5


class Stack(Propagator):
    def propagate(self, geometry: Geometry, known: Ints, seed: int) -> Guesses:
        return stack_guesses(geometry, known, seed, model_for(geometry, known, seed))


def stack_guesses(geometry: Geometry, known: Ints, seed: int, model: Model | None) -> Guesses:
    """Guess every row with the stack that was fitted to the labels in `known`."""
    if model is None:
        return guesses_without_rivals(known)
    everyone = np.arange(geometry.rows)
    if _has_few_labels(known, model):
        # Poisson learning's own confidences are not calibrated.
        confidence = guess_rows(geometry, model.guesses, everyone).confidence
        labels = geometry.runner.run(partial(_from_few_labels, geometry, known, seed))
        return Guesses(labels, confidence)
    by_paths = _by_better_paths(geometry, known, model)
    return by_paths or guess_rows(geometry, model.guesses, everyone)


def labeling_model(
    geometry: Geometry, known: Ints, seed: int, latest: Model | None, hints: Hints
) -> Model | None:
    """The model whose guesses the stack gives for these labels, if it gives a model's."""
    model = geometry.runner.run(partial(model_for, geometry, known, seed, latest, hints))
    if model is None or _has_few_labels(known, model) or _by_better_paths(geometry, known, model):
        return None
    return model


def _has_few_labels(known: Ints, model: Model) -> bool:
    few = np.count_nonzero(known != UNKNOWN) <= min(FEW_IN_CLASS * len(model.classes), FEW)
    return bool(few) and len(known) <= GRAPH_ROWS and not model.follows_hints


def _from_few_labels(geometry: Geometry, known: Ints, seed: int) -> Ints:
    """Poisson learning favors classes of even reach, and may cut through a shape to get them."""
    spread = Poisson().propagate(geometry, known, seed).labels
    by_path = nearest_by_path(geometry.graph, known)
    by_path = _filled(known, _filled(by_path, spread))
    cuts = [normalized_cut(geometry.graph, _filled(known, each)) for each in (by_path, spread)]
    return by_path if cuts[0] < CUT_UNJUDGED * cuts[1] else spread


def _by_better_paths(geometry: Geometry, known: Ints, model: Model) -> Guesses | None:
    """Guess by the nearest label along the graph, if that is clearly better than the model."""
    judges, unlabeled = model.rows[:JUDGES], known == UNKNOWN
    if geometry.rows > GRAPH_ROWS or not len(judges) or not unlabeled.any():
        return None
    by_path = nearest_by_path(geometry.graph, known)
    ours = model.classes[score_rows(geometry, model.left_out_scores, judges).argmax(axis=1)]
    theirs = _filled(by_path[judges], ours)
    differ, given = ours != theirs, known[judges]
    wins, losses = (np.count_nonzero(differ & (said == given)) for said in (theirs, ours))
    # The paths must lead on the left-out labels by more than one standard error.
    if wins - losses <= np.sqrt(wins + losses):
        return None
    guesses = guess_rows(geometry, model.guesses, np.arange(geometry.rows))
    labels, rival = _filled(known, _filled(by_path, guesses.labels)), _filled(known, guesses.labels)
    changed = labels != rival
    if differ.mean() > MOST_BIAS * changed[unlabeled].mean():
        return None
    if normalized_cut(geometry.graph, labels) > CUT_JUDGED * normalized_cut(geometry.graph, rival):
        return None
    # A changed label is as likely to be right as those of the judges on which the two differed.
    guesses.confidence[changed] = (wins + 1) / (np.count_nonzero(differ) + 2)
    return Guesses(labels, guesses.confidence)


def _filled(labels: Ints, others: Ints) -> Ints:
    return np.where(labels == UNKNOWN, others, labels).astype(np.int32)


def sampled_guesses(geometry: Geometry, known: Ints, seed: int, model: Model | None) -> Guesses:
    """Guess a uniform sample of rows, and repeat the guesses to the pool's length.

    They do not belong to their rows. They only tell how doubt is spread over the pool.
    """
    if model is None:
        return guesses_without_rivals(known)
    labeled, rng = np.flatnonzero(known != UNKNOWN), np.random.default_rng(seed)
    some = guess_rows(geometry, model.guesses, other_rows(geometry.rows, labeled, SKETCH_ROWS, rng))
    return Guesses(np.resize(some.labels, geometry.rows), np.resize(some.confidence, geometry.rows))
