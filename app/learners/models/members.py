"""The stack's members, which the labels weigh by stacked regression (Breiman, 1996)."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy.optimize import nnls

from app.arrays import Floats, Ints
from app.learners.models.fit_threads import side_by_side
from app.learners.models.kernel import LARGE, Basis, Kernel, Term, blend
from app.learners.models.ridge import fit_exactly, one_hot
from app.learners.models.views import Features, View, read_by

_GRAPH = Term("embedding", 0.7, peaked=True)
MAIN: Kernel = {Term("points", 1.0): 0.4, Term("smoothed", 1.0): 0.4, _GRAPH: 0.2}
# A member takes part if the pool has all its views.
MEMBERS: dict[str, Kernel] = {
    "main": MAIN,
    "discriminant": {
        Term("discriminant", 1.0): 0.4,
        Term("smoothed discriminant", 1.0): 0.4,
        _GRAPH: 0.2,
    },
    "graph": {_GRAPH: 0.45, Term("embedding", 0.5): 0.35, Term("points", 2.0): 0.2},
    "wide": {Term("points", 0.3): 1.0},
    "narrow": {Term("points", 1.0, peaked=True): 0.5, Term("points", 10.0): 0.5},
    "whitened": {Term("whitened", 0.25): 1.0},
    "few components": {Term("top 2", 0.3): 0.4, Term("top 5", 0.3): 0.6},
    "many components": {Term("top 30", 0.5): 1.0},
    "steps": {Term("steps", 0.3): 1.0},
    "words": blend([(0.4, MAIN), (0.6, {Term("words", 0.5): 1.0})]),
}
RIDGES = (0.01, 0.15, 2.0)
# The main member has a head start, which is worth as much as this many labels of each class.
PRIOR_ROWS = 2
# A member with less weight than this is dropped, since it would cost time and change little.
LEAST_WEIGHT = 0.08


def kernel_of(members: Mapping[str, float]) -> Kernel:
    """Return the kernel of a stack whose members have these weights."""
    return blend((weight, _member(name)) for name, weight in members.items())


def view_weights(basis: Basis) -> dict[str, float]:
    """Return the share of the kernel that each view of the rows carries, largest first."""
    shares: dict[str, float] = defaultdict(float)
    for term, weight in basis.kernel.items():
        shares[read_by(basis.views[term.view])] += weight
    return dict(sorted(shares.items(), key=lambda share: -share[1]))


def _member(name: str) -> Kernel:
    """Each extra view is a member too, which compares rows in that view as `main` does."""
    in_view = {term._replace(view=f"{name}/{term.view}"): weight for term, weight in MAIN.items()}
    return MEMBERS.get(name, in_view)


def weigh_members(
    pool: Features, views: Mapping[str, View], rows: Ints, labels: Ints, prior: Floats | None = None
) -> tuple[dict[str, float], float]:
    """Return the members' weights, which sum to 1, and the ridge that suits them.

    The weights mix the members' leave-one-out scores by non-negative least squares. With the
    rows' `prior` scores, the members predict what those leave of the labels.
    """
    seen, numbers = np.unique(labels, return_inverse=True)
    if len(seen) < 2:
        return {"main": 1.0}, RIDGES[1]
    targets = one_hot(numbers, len(seen)) - 1 / len(seen)
    if prior is not None:
        targets = one_hot(labels, prior.shape[1]) - 1 / prior.shape[1] - prior
    return weigh_for(pool, views, rows, targets, PRIOR_ROWS * len(seen))


def weigh_for(
    pool: Features, views: Mapping[str, View], rows: Ints, targets: Floats, head_start: float
) -> tuple[dict[str, float], float]:
    """As `weigh_members`, for any targets. The main member's `head_start` is counted in rows."""
    names = [name for name, kernel in MEMBERS.items() if all(term.view in views for term in kernel)]
    names += [name.removesuffix("/points") for name in views if name.endswith("/points")]

    def trial(name: str) -> tuple[float, Floats]:
        return _best_ridge(Basis.around(pool, rows, views, _member(name)).gram(), targets)

    ridges, held_out = zip(*side_by_side(trial, names), strict=True)
    votes = len(rows) * _least_squares(np.array(held_out, np.float64), targets.ravel())
    votes[names.index("main")] += head_start
    votes[votes < LEAST_WEIGHT * votes.sum()] = 0
    weights = votes / votes.sum()
    return (
        {name: float(weight) for name, weight in zip(names, weights, strict=True) if weight},
        float(np.exp(weights @ np.log(ridges))),
    )


def _best_ridge(gram: Floats, targets: Floats) -> tuple[float, Floats]:
    tried: list[tuple[float, float, Floats]] = []
    for ridge in RIDGES:
        held_out = fit_exactly(gram, targets, ridge).held_out.ravel()
        tried.append((float(np.square(held_out - targets.ravel()).sum()), ridge, held_out))
        # With many labels the loss is smooth in the ridge, and does not fall again once it rises.
        if len(gram) > LARGE and tried[-1][0] > tried[0][0]:
            break
    return min(tried, key=lambda trial: trial[0])[1:]


def _least_squares(scores: Floats, targets: Floats) -> Floats:
    """Solve the small normal equations, since `nnls` blocks other threads while it runs."""
    root = np.linalg.cholesky(scores @ scores.T + 1e-3 * np.eye(len(scores)))
    weights: Floats = nnls(root.T, np.linalg.solve(root, scores @ targets))[0]
    return weights
