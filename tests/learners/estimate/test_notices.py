"""Early word that a target is out of cheap reach."""

import numpy as np
import pytest

from app.learners.estimate.notices import target_notices
from app.learners.events import Answered, Asked, Configured, Disputed, Estimate, Skipped
from app.learners.history import History
from app.learners.simulation import simulate
from tests.learners.strategies.pools import bare


def notices(*events, answers=100, **settings):
    settings = {"rows": 10_000, "target_error": 0.05} | settings
    config = Configured(classes=2, seed=0, strategy="random", **settings)
    history = History([config, *(Answered(row, 0) for row in range(answers)), *events])
    return " ".join(target_notices(history, idle=False))


def skips(count):
    return [step for row in range(100, 100 + count) for step in (Asked(row, "auto"), Skipped(row))]


def forecast(more, answers=100):
    return Estimate(error=0.2, low=0.1, high=0.3, answers=answers, forecast=more)


def test_without_a_target_nothing_is_out_of_reach():
    assert notices(*skips(50), forecast(9000), target_error=None) == ""


def test_skips_are_named_once_they_clearly_exceed_the_target():
    assert notices(*skips(6)) == ""
    assert "skip 20%" in notices(*skips(25))


def test_disagreement_is_named_once_it_clearly_exceeds_the_target():
    assert notices(*(Disputed(row, row < 3) for row in range(40))) == ""
    assert "disagree on 25%" in notices(*(Disputed(row, row < 10) for row in range(40)))


def test_unsettled_rows_are_named_when_they_use_up_half_of_the_target():
    assert notices(*skips(4), Disputed(0, True), rows=200) == ""
    assert "4 skipped and 2 disputed" in notices(
        *skips(4), Disputed(0, True), Disputed(1, True), rows=200
    )


def test_a_forecast_beyond_the_budget_is_named_and_counts_down():
    assert notices(forecast(300), budget=400) == ""
    assert "290 more answers, and the budget has 190 left" in notices(
        forecast(300), answers=110, budget=300
    )


@pytest.mark.parametrize(("rows", "dear"), [(1000, 500), (10_000, 1000), (100_000, 2000)])
def test_a_forecast_is_dear_from_a_tenth_of_the_rows_within_limits(rows, dear):
    assert notices(forecast(dear - 1), rows=rows) == ""
    assert "may overlap" in notices(forecast(dear), rows=rows)


def test_the_first_rough_forecasts_raise_no_alarm():
    assert notices(forecast(9000, answers=40), answers=40, budget=500) == ""


@pytest.mark.slow
@pytest.mark.parametrize(("gap", "warned"), [(1, True), (8, False)])
def test_classes_that_overlap_are_named_within_150_answers(gap, warned):
    truth = np.arange(2048) % 2
    points = np.random.default_rng(0).normal(size=(2048, 2)) + np.outer(truth, [gap, 0])
    config = Configured(
        rows=2048, classes=2, seed=0, strategy="auto", target_error=0.02, budget=150
    )
    seen = []
    simulate(bare(points), [config], truth, on_answer=lambda loop: seen.extend(loop.notices()))
    assert any("may overlap" in notice for notice in seen) == warned
