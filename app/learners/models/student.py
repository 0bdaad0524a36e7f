"""A small model that imitates a large one, so that only the unsure rows need the large one.

It is fitted to the large model's scores. Its own left-out scores on a sample of the pool then show
above which margin it gives the same labels.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from app.arrays import Floats, Ints
from app.learners.models.calibration import Calibration, logistic_fit, margins
from app.learners.models.kernel import Basis, Kernel
from app.learners.models.ridge import fit_low_rank
from app.learners.models.views import Features

CENTERS = 600
# The student reads only the heaviest views, which together carry this share of the kernel.
KERNEL_SHARE = 0.7
RIDGE = 0.01
# At least this share of the rows goes to the large model, since their confidences matter most. If
# more than the second share would, the student saves too little.
LEAST_UNSURE, MOST_UNSURE = 0.1, 0.6
# The risk passes from one model to the other over this range of margins. So rounding, which varies
# with a row's place in a matrix, cannot make a confidence jump.
FADE = 0.02
# How far the student's offset and slope usually are from those of the large model's calibration.
CALIBRATION_SPREAD = np.array([3.0, 5.0])


@dataclass(frozen=True)
class Student:
    basis: Basis
    coefficients: Floats
    sure_margin: float
    calibration: Calibration  # It gives the large model's risk, on average, to the sure rows.

    @classmethod
    def of(
        cls,
        whole: Basis,
        calibration: Calibration,
        pool: Features,
        rows: Ints,
        scores: Floats,
        hinted: Floats,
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
        if np.mean(sure := found > sure_margin) < 1 - MOST_UNSURE:
            return None
        inputs = np.column_stack([np.ones(len(found)), -found])[sure]
        usual, risk = np.array(astuple(calibration)), calibration.risk(true[sure])
        own = Calibration(*logistic_fit(inputs, risk, usual, CALIBRATION_SPREAD).tolist())
        return cls(basis, fit.coefficients, sure_margin, own)

    def scores_and_risk(
        self,
        features: Features,
        rows: Ints,
        hinted: Floats,
        whole: Callable[[Ints], tuple[Floats, Floats]],
    ) -> tuple[Floats, Floats]:
        """Return each row's scores and its risk. `whole` gives those of the unsure rows."""
        scores = self.basis.at(features, rows) @ self.coefficients + hinted
        risk = self.calibration.risk(scores)
        doubt = np.clip(1 - (margins(scores) - self.sure_margin) / FADE, 0, 1)
        if len(unsure := np.flatnonzero(doubt)):
            scores[unsure], true = whole(rows[unsure])
            risk[unsure] += doubt[unsure] * (true - risk[unsure])
        return scores, risk


def _heaviest(kernel: Kernel) -> Kernel:
    weights: defaultdict[str, float] = defaultdict(float)
    for term, weight in kernel.items():
        weights[term.view] += weight
    views = sorted(weights, key=lambda view: -weights[view])
    shares = np.cumsum([weights[view] for view in views])
    kept = views[: shares.searchsorted(KERNEL_SHARE) + 1]
    total = float(shares[len(kept) - 1])
    return {term: weight / total for term, weight in kernel.items() if term.view in kept}
