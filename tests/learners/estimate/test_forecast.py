"""The answers that a target may still take."""

from math import log

import numpy as np
import pytest

from app.learners.audit.plan import Planner
from app.learners.estimate.trend import SLOWEST, USUAL_DECAY, decay
from app.learners.events import Estimate
from tests.learners.project import Project

ROWS = 100_000


def falling(power, answers=(100, 130, 160, 200, 250, 320, 400)):
    return [Estimate(error=count**-power, low=0, high=1, answers=count) for count in answers]


def planner(risk, learnable=True):
    return Planner(np.full(ROWS, risk), np.full(ROWS, learnable), ROWS // 20, 0.03)


def test_a_slow_fall_of_the_error_slows_the_trend():
    assert decay(falling(0)) < decay(falling(0.3)) < decay(falling(0.6)) < USUAL_DECAY
    assert decay(falling(0.3)) == pytest.approx(0.3, abs=0.1)


def test_the_trend_never_promises_more_than_the_usual_nor_a_rise():
    assert (decay(falling(2)), decay(falling(-1))) == (USUAL_DECAY, SLOWEST)


def test_early_and_zero_estimates_give_no_trend():
    assert decay(falling(0, answers=(20, 30, 40))) == USUAL_DECAY
    assert decay([Estimate(error=0, low=0, high=0, answers=100)]) == USUAL_DECAY


@pytest.mark.parametrize("risk", [0.002, 0.01, 0.03])
def test_an_audit_takes_about_what_the_divergence_says(risk):
    divergence = risk * log(risk / 0.05) + (1 - risk) * log((1 - risk) / 0.95)
    assert planner(risk).plan().length == pytest.approx(log(1 / 0.03) / divergence, rel=0.2)


def test_an_audit_is_shorter_when_the_risk_lies_in_few_rows():
    risks = np.where(np.arange(ROWS) < ROWS // 10, 0.3, 0)
    focused = Planner(risks, np.ones(ROWS, bool), ROWS // 20, 0.03)
    assert focused.plan().length < 0.8 * planner(0.03).plan().length


def test_no_audit_is_planned_above_the_target_and_learning_must_come_first():
    assert planner(0.1).plan() is None
    learning, _ = planner(0.1).forecast(100, decay=1)
    assert learning > 100  # which only halves the error


def test_far_below_the_target_more_learning_does_not_pay():
    assert planner(0.001).forecast(100, USUAL_DECAY)[0] == 0


def test_errors_that_learning_cannot_mend_take_nearly_every_row():
    assert sum(planner(0.1, learnable=False).forecast(100, USUAL_DECAY)) > 0.95 * ROWS


def test_the_first_forecast_on_an_easy_pool_is_near_the_answers_it_took():
    project = Project(imported=False, target_error=0.05)
    answers, first = len(project.run()), project.history.estimates[0]
    assert first.answers + first.forecast == pytest.approx(answers, rel=0.5)
    assert project.history.estimate.forecast == 0
