"""Fit the stack of a pool that looks for a rare label.

It is a Gaussian process in which the few hits weigh more than the many other labels, and in which
some random rows count as weak examples of what is not sought. docs/find.md describes it.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import groups, sample_rows
from app.learners.hints import Hints
from app.learners.models.calibration import Calibration
from app.learners.models.fitting import MAX_CENTERS, SAMPLE_ROWS, digest
from app.learners.models.kernel import Basis, Kernel, Term, blend
from app.learners.models.leads import Leads
from app.learners.models.members import MAIN
from app.learners.models.model import Model
from app.learners.models.odds import Odds
from app.learners.models.ridge import one_hot
from app.learners.models.search_model import SearchModel, center_whitener
from app.learners.models.views import View, WordView, unsupervised_views
from app.learners.propagators.samples import other_rows


class _Tuning(NamedTuple):
    ridge: float
    ratio: float  # How many times as much the hits together weigh as the other labels together.
    odds: Floats  # The prior of `Odds.fit`.


FOR_TEXTS = _Tuning(3.0, 6.0, np.array([[-6.0, 18.0, 1.0], [2.0, 7.0, 1.0]]))
FOR_OTHERS = _Tuning(0.4, 1.0, np.array([[-7.5, 8.0, 3.5], [2.0, 4.0, 3.0]]))
# The shares of the words, of all views' points, and of the main member, in the kernel of texts.
WORDS, POINTS, NEIGHBORS = 0.65, 0.32, 0.03
RATE = 0.5
COMMON_WORD = 0.5
# So many random rows count as examples of what is not sought, each with this weight. They are at
# most this share of the rows without a label.
BACKGROUND_ROWS, BACKGROUND_WEIGHT, BACKGROUND_SHARE = 100, 0.2, 0.1
# Known examples come without the rows that were passed over for them. Each stands beside so many.
PASSED_OVER = 30
STANDING_OUT = 0.4  # A row that scores so far above the usual is not taken for one of those.
USUAL_ROWS = 500
CALIBRATION = Calibration(0.0, 5.0)


def search_model_for(
    geometry: Geometry,
    known: Ints,
    seed: int,
    latest: Model | None,
    hints: Hints,
    *,
    label: int,
    asked: Collection[int],
) -> SearchModel | None:
    """Return the model for these labels, or None if there are neither labels nor leads.

    As with `model_for`, the `latest` model is given back if it was fitted on the same.
    """
    unasked = known.copy()
    unasked[list(asked)] = UNKNOWN
    fitted_on = f"{label} {digest(known, seed)} {digest(unasked, seed)} {hints.digest}"
    if isinstance(latest, SearchModel) and latest.fitted_on == fitted_on:
        return latest
    sample, labeled = (
        sample_rows(geometry.rows, SAMPLE_ROWS, seed),
        np.flatnonzero(known != UNKNOWN),
    )
    leads = Leads.of(geometry, hints, label, sample)
    if hints.classes < 2 or not (len(labeled) or leads.has_hints):
        return None
    rng = np.random.default_rng([seed, len(labeled)])
    rows, stands_for = _kept(labeled, known[labeled] == label, unasked[labeled] != UNKNOWN, rng)
    others = rng.permutation(other_rows(geometry.rows, labeled, USUAL_ROWS + BACKGROUND_ROWS, rng))
    count = min(BACKGROUND_ROWS, int(BACKGROUND_SHARE * (geometry.rows - len(labeled))))
    model, held_out = _fit(geometry, rows, known[rows], others[:count], leads, sample)
    ranks = model.ranks(geometry, others[count:])
    usual = float(np.median(ranks)) if len(ranks) else 0.0
    passed = ranks[ranks < usual + STANDING_OUT]
    each = _passed_over(known, unasked, label) / max(len(passed), 1)
    odds = Odds.fit(
        np.append(held_out, passed),
        np.append(known[rows] == label, np.zeros(len(passed), np.bool_)),
        np.append(stands_for, np.full(len(passed), each)),
        usual,
        _tuning(geometry).odds,
    )
    return replace(model, fitted_on=fitted_on, odds=odds)


def _fit(
    geometry: Geometry, rows: Ints, labels: Ints, background: Ints, leads: Leads, sample: Ints
) -> tuple[SearchModel, Floats]:
    """Return a model without odds, and the labeled rows' leave-one-out fits of the sought label."""
    classes = np.union1d(labels, [leads.label])
    if len(classes) == 1:
        classes = np.union1d(classes, [int(leads.label == 0)])
    columns, column = np.searchsorted(classes, labels), np.searchsorted(classes, leads.label)
    hits, centers = labels == leads.label, np.append(rows, background)
    ridge, ratio, _ = _tuning(geometry)
    noises = (ridge / _weights(hits, ratio)).astype(np.float32)
    basis = Basis.around(geometry, centers, *_kernel(geometry, sample))
    led, (means, deviations) = leads.at(geometry, centers), leads.prior()
    noise = np.append(noises[1 * hits], np.full(len(background), ridge / BACKGROUND_WEIGHT))
    white = center_whitener(basis, led * deviations, noise)
    targets = one_hot(np.append(columns, np.full(len(background), UNKNOWN)), len(classes))
    targets[:, column] -= led @ means
    coefficients = white.T @ (white @ targets)
    precision = np.einsum("ij,ij->j", white, white)[: len(rows)]
    model = SearchModel(
        fitted_on="",
        classes=classes,
        members={"search": 1.0},
        ridge=ridge,
        basis=basis,
        coefficients=coefficients,
        prior=None,
        calibration=CALIBRATION,
        rows=rows,
        columns=columns,
        slack=noises[1 * hits] * precision,
        leads=leads,
        lead_weights=means + deviations**2 * (led.T @ coefficients[:, column]),
        odds=Odds(),
        noises=noises,
        center_leads=led,
        center_noises=noise.astype(np.float32),
    )
    return model, hits - coefficients[: len(rows), column] / precision


def _tuning(geometry: Geometry) -> _Tuning:
    return FOR_OTHERS if geometry.words is None else FOR_TEXTS


def _weights(hits: Bools, ratio: float) -> Floats:
    """Return the weight of a label that is no hit, and of a hit. Their mean over all is 1."""
    found, others = max(hits.sum(), 1), max((~hits).sum(), 1)
    weights = np.array([1, max(1, ratio * others / found)])
    return np.asarray(weights * (others + found) / (weights @ [others, found]))


def _kernel(geometry: Geometry, sample: Ints) -> tuple[dict[str, View], Kernel]:
    """A few hits cannot weigh the members, so each kind of pool has a fixed kernel."""
    views = unsupervised_views(geometry, sample[::2])
    sources = [name for name in views if name.rpartition("/")[2] == "points"]
    points = {Term(name, RATE): 1 / len(sources) for name in sources}
    if (words := geometry.words) is None:
        return views, MAIN if len(sources) == 1 else blend([(0.7, MAIN), (0.3, points)])
    texts = np.bincount(words[sample].indices, minlength=words.shape[1])
    rarity = np.sqrt(np.log((2 + len(sample)) / (1 + texts))) * (texts <= COMMON_WORD * len(sample))
    views["words"] = WordView(rarity.astype(np.float32))
    return views, blend([(WORDS, {Term("words", RATE): 1.0}), (POINTS, points), (NEIGHBORS, MAIN)])


def _kept(rows: Ints, hits: Bools, unasked: Bools, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Choose the labels to fit, and return for how many each stands.

    Hits and other labels, asked and not, have equal room. What one kind leaves goes to the others.
    """
    kinds = sorted(groups(2 * hits + unasked, 4), key=len)
    room, kept, stands_for = MAX_CENTERS, [], []
    for done, kind in enumerate(kinds):
        count = min(len(kind), room // (len(kinds) - done))
        kept.append(rows[rng.permutation(kind)[:count]])
        stands_for.append(np.full(count, len(kind) / max(count, 1)))
        room -= count
    return np.concatenate(kept), np.concatenate(stands_for)


def _passed_over(known: Ints, unasked: Ints, label: int) -> int:
    """How many rows without the label to assume beside the hits that were given unasked.

    Without them, a list of known examples would suggest that most rows are hits. Labels that were
    given with them, and answers, take their place.
    """
    given, hits = np.count_nonzero(unasked != UNKNOWN), np.count_nonzero(unasked == label)
    answers = np.count_nonzero(known != UNKNOWN) - given
    return max(int(PASSED_OVER * (2 * hits - given) - answers), 0)
