import numpy as np
import pytest
from scipy.special import expit

from app.learners.models.calibration import Calibration, margins


def test_the_margin_is_the_gap_between_the_two_best_scores():
    assert margins(np.array([[0.25, 1, 0.5], [2, 2, 0], [-1, -3, -2]])).tolist() == [0.5, 0, 1]


@pytest.mark.parametrize("slope", [2, 9])
def test_it_recovers_the_line_that_made_the_mistakes(slope):
    rng = np.random.default_rng(0)
    margin = rng.random(50_000)
    wrong = rng.random(50_000) < expit(-0.2 - slope * margin)
    found = Calibration.fit(np.column_stack([margin, 0 * margin]), wrong.astype(int))
    assert (found.offset, found.slope) == pytest.approx((-0.2, slope), rel=0.05, abs=0.08)


def test_risk_falls_with_the_margin_even_if_the_labels_say_otherwise():
    scores = np.column_stack([np.linspace(0, 1, 1000), np.zeros(1000)])
    risk = Calibration.fit(scores, (scores[:, 0] > 0.5).astype(int)).risk(scores)
    assert np.all(np.diff(risk) < 0)
