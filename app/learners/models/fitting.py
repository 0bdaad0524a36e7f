"""Fit the stack to a pool's labels. Whoever needs a model gets it from `model_for`."""

from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans
from app.geometry.tree import Tree
from app.learners.hints import NO_HINTS, Hints
from app.learners.models.calibration import Calibration
from app.learners.models.kernel import Basis
from app.learners.models.members import MAIN, kernel_of, weigh_members
from app.learners.models.model import CHUNK_ROWS, Model
from app.learners.models.prior import Prior
from app.learners.models.ridge import Fit, fit_exactly, fit_low_rank, one_hot
from app.learners.models.spread import Spread
from app.learners.models.student import Student
from app.learners.models.views import View, discriminant_views, unsupervised_views
from app.learners.propagators.samples import other_rows, rank_in_class

# The fit is exact for up to twice this many labels. With more, a low-rank fit is cheaper, and this
# many are its centers.
MAX_CENTERS = 3_000
MAX_LABELS = 30_000
# The members are tried on half the labels, within these bounds.
TRIAL_ROWS = (400, 1_100)
SAMPLE_ROWS = 2_000
PILOT_ROWS, PILOT_RIDGE = 2_000, 0.1
# A model with more centers than this, of a pool with more rows than this, gets a student.
TEACHER_CENTERS, TEACHER_ROWS = 1_500, 25_000
STUDENT_SAMPLE = 3_000


class _Examples(NamedTuple):
    """The labeled rows that are fitted, with the centers first."""

    geometry: Geometry
    rows: Ints
    labels: Ints
    classes: int

    def first(self, count: int) -> tuple[Ints, Ints]:
        return self.rows[:count], self.labels[:count]

    def targets(self, prior: Prior | None, span: slice) -> Floats:
        """What the kernel has to explain: the one-hot labels, less what the hints say."""
        targets = one_hot(self.labels[span], self.classes)
        return targets if prior is None else targets - prior.scores(self.geometry, self.rows[span])


def model_for(
    geometry: Geometry, known: Ints, seed: int, latest: Model | None = None, hints: Hints = NO_HINTS
) -> Model | None:
    """Return the stack for these labels, or None if there are no hints and fewer than two classes.

    `known` has a label or UNKNOWN for each row. The result depends on nothing but the pool, the
    labels, the hints and the seed, so the pool's `latest` model is given back if it was fitted on
    the same.
    """
    fitted_on = digest(known, seed) + hints.digest
    if latest is not None and latest.fitted_on == fitted_on:
        return latest
    rows = np.flatnonzero(known != UNKNOWN)
    seen, labels = np.unique(known[rows], return_inverse=True)
    if len(seen) < 2 and not hints:
        return None
    rng = np.random.default_rng(seed)
    kept = _by_priority(geometry.tree, rows, labels, rng)[:MAX_LABELS] if len(rows) else rows
    classes = np.arange(hints.classes) if hints else seen
    rows, labels = rows[kept], np.searchsorted(classes, known[rows[kept]])
    prior = None
    if hints:
        earlier = latest.prior.spread if latest and latest.prior else None
        prior = Prior.before_answers(Spread.of(geometry, hints, seed, earlier), hints)
    examples = _Examples(geometry, rows, labels, len(classes))
    views, prior = _views(examples, prior, rng)
    trial = _trial(labels, rng) if len(rows) else rows
    expected = None if prior is None else prior.scores(geometry, rows[trial])
    members, ridge = weigh_members(geometry, views, rows[trial], labels[trial], expected)
    centers = rows if len(rows) <= 2 * MAX_CENTERS else rows[:MAX_CENTERS]
    basis = Basis.around(geometry, centers, views, kernel_of(members))
    fit, prior = _fit(examples, basis, ridge, prior)
    # A low-rank fit keeps a center's place when its label is left out, and then swings far there.
    # So only the other rows show how it does on a new one.
    typical = slice(basis.size if basis.size < len(rows) else 0, None)
    calibration = Calibration.fit(fit.held_out[typical], labels[typical])
    model = Model(
        fitted_on,
        classes,
        members,
        ridge,
        basis,
        fit.coefficients,
        prior,
        calibration,
        rows,
        labels,
        fit.slack,
    )
    if basis.size <= TEACHER_CENTERS or geometry.rows <= TEACHER_ROWS:
        return model
    return replace(model, student=_student(model, geometry, fit.held_out, rng))


def digest(known: Ints, seed: int) -> str:
    rows = np.flatnonzero(known != UNKNOWN)
    return blake2b(
        np.concatenate([[seed], rows, known[rows]]).tobytes(), digest_size=16
    ).hexdigest()


def _by_priority(tree: Tree, rows: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
    """Order the labels at random, so that a fit to the first of them loses as little as it can.

    The order begins with one label of each class, and then favors rare classes and regions with few
    labels.
    """
    places = tree.start[rows]
    order = np.argsort(places)
    gaps = np.diff(places[order], prepend=-1, append=tree.rows)
    region = np.empty(len(rows))
    region[order] = (gaps[:-1] + gaps[1:]) / (2 * tree.rows)
    counts = np.bincount(labels)
    share = np.maximum(region, 1 / (len(counts) * counts[labels]))
    turn = rng.random(len(rows)) / np.maximum(share, 1 / len(rows))
    turn[rank_in_class(labels, rng) == 0] = 0
    return np.argsort(turn, kind="stable")


def _views(
    examples: _Examples, prior: Prior | None, rng: np.random.Generator
) -> tuple[dict[str, View], Prior | None]:
    """Fit the views, and weigh the hints for a first time, by the main member."""
    geometry, centers, labels = examples.geometry, *examples.first(PILOT_ROWS)
    sample = rng.choice(geometry.rows, min(SAMPLE_ROWS, geometry.rows), replace=False)
    views = unsupervised_views(geometry, sample)
    pilot = Basis.around(geometry, centers, views, MAIN)
    if prior is not None:
        prior = prior.weighed(geometry, centers, labels, pilot.gram(), PILOT_RIDGE)
    # Two classes differ in one direction only, which the wide member finds. Stretching that
    # direction as well would let each left-out label help to predict itself.
    if len(np.unique(labels)) <= 2:
        return views, prior
    fit = fit_exactly(pilot.gram(), examples.targets(prior, slice(PILOT_ROWS)), PILOT_RIDGE)
    scores = pilot.at(geometry, sample) @ fit.coefficients
    scores += 0 if prior is None else prior.scores(geometry, sample)
    return views | discriminant_views(geometry, sample, scores.argmax(axis=1), len(centers)), prior


def _fit(
    examples: _Examples, basis: Basis, ridge: float, prior: Prior | None
) -> tuple[Fit, Prior | None]:
    """Weigh the hints, and fit what they leave. The left-out scores include the hints' part."""
    geometry, rows, fit = examples.geometry, examples.rows, None
    if prior is not None:
        (some, labels), gram = examples.first(MAX_CENTERS), basis.first(MAX_CENTERS).gram()
        prior = prior.weighed(geometry, some, labels, gram, ridge)
        targets = examples.targets(prior, slice(MAX_CENTERS))
        prior, fit = prior.shifted(some, targets, gram, ridge)
    if fit is None or len(rows) > MAX_CENTERS:
        chunks = spans(len(rows), CHUNK_ROWS)
        targets = np.concatenate([examples.targets(prior, chunk) for chunk in chunks])
        if basis.size < len(rows):
            fit = fit_low_rank(basis, geometry, rows, targets, ridge)
        else:
            fit = fit_exactly(basis.gram(), targets, ridge)
    expected = examples.targets(None, slice(None)) - targets
    return replace(fit, held_out=fit.held_out + expected), prior


def _student(
    model: Model, geometry: Geometry, held_out: Floats, rng: np.random.Generator
) -> Student | None:
    """It learns from a sample of the pool, and from the centers, which are often the hard rows.

    Their left-out scores are those of an unlabeled row in the same place.
    """
    basis, centers = model.basis, model.rows[: model.basis.size]
    sample = other_rows(geometry.rows, model.rows, STUDENT_SAMPLE, rng)
    if len(sample) < STUDENT_SAMPLE:
        return None
    chunks = (sample[chunk] for chunk in spans(len(sample), CHUNK_ROWS))
    scores = [held_out[: basis.size] - model.hinted(geometry, centers)]
    scores += [basis.at(geometry, chunk) @ model.coefficients for chunk in chunks]
    rows, hinted = np.append(centers, sample), model.hinted(geometry, sample)
    return Student.of(basis, model.calibration, geometry, rows, np.concatenate(scores), hinted)


def _trial(labels: Ints, rng: np.random.Generator) -> Ints:
    """Choose the labels on which the members are compared.

    A label can only be predicted from others of its class. So if there are very many classes, only
    some of them take part.
    """
    size = np.clip(len(labels) // 2, *TRIAL_ROWS)
    taking_part = rng.permutation(labels.max() + 1)[: size // 4]
    return rng.permutation(np.flatnonzero(np.isin(labels, taking_part)))[:size]
