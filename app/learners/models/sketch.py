"""A small model that imitates a large one, so that only the unsure rows need the large one.

It is fitted to the large model's scores. Its own left-out scores on a sample of the pool then show
above which margin it gives the same labels.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Floats, Ints
from app.learners.models.calibration import margins
from app.learners.models.kernel import Basis, Kernel
from app.learners.models.ridge import fit_low_rank
from app.learners.models.views import Features

CENTERS = 600
# The sketch reads only the heaviest views, which together carry this share of the kernel.
KERNEL_SHARE = 0.7
RIDGE = 0.01
# At least this share of the rows goes to the large model, since their confidences matter most. If
# more than the second share would, the sketch saves too little.
LEAST_UNSURE, MOST_UNSURE = 0.1, 0.6
# The scores pass from one model to the other over this range of margins. So rounding, which varies
# with a row's place in a matrix, cannot make a confidence jump.
FADE = 0.02


@dataclass(frozen=True)
class Sketch:
    basis: Basis
    coefficients: Floats
    sure_margin: float

    @classmethod
    def of(
        cls, whole: Basis, pool: Features, rows: Ints, scores: Floats, hinted: Floats
    ) -> Self | None:
        """Fit the `scores` that the whole basis gives these rows, or return None if that fails.

        The first rows become the centers. The last are a uniform sample of the pool, to whose
        scores the hints add `hinted`. Another row of the pool is as likely as any of them to have
        the highest margin with a changed label, so about one in that many labels is changed.
        """
        basis = Basis.around(pool, rows[:CENTERS], whole.views, _heaviest(whole.kernel))
        fit = fit_low_rank(basis, pool, rows, scores, RIDGE)
        sample = slice(-len(hinted), None)
        left_out, true = fit.held_out[sample] + hinted, scores[sample] + hinted
        found, differs = margins(left_out), left_out.argmax(axis=1) != true.argmax(axis=1)
        sure_margin = float(found[differs].max(initial=np.quantile(found, LEAST_UNSURE)))
        if np.mean(found < sure_margin + FADE) > MOST_UNSURE:
            return None
        return cls(basis, fit.coefficients, sure_margin)

    def scores(
        self, features: Features, rows: Ints, hinted: Floats, whole: Callable[[Ints], Floats]
    ) -> Floats:
        """Return the sketch's scores where it is sure, and elsewhere those that `whole` gives."""
        scores = self.basis.at(features, rows) @ self.coefficients + hinted
        doubt = np.clip(1 - (margins(scores) - self.sure_margin) / FADE, 0, 1)
        if len(unsure := np.flatnonzero(doubt)):
            scores[unsure] += doubt[unsure, None] * (whole(rows[unsure]) - scores[unsure])
        return scores


def _heaviest(kernel: Kernel) -> Kernel:
    weights: defaultdict[str, float] = defaultdict(float)
    for term, weight in kernel.items():
        weights[term.view] += weight
    views = sorted(weights, key=lambda view: -weights[view])
    shares = np.cumsum([weights[view] for view in views])
    kept = views[: shares.searchsorted(KERNEL_SHARE) + 1]
    total = float(shares[len(kept) - 1])
    return {term: weight / total for term, weight in kernel.items() if term.view in kept}
