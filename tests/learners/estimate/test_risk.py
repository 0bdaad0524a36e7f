"""The estimated error, its range, and the export's confidences."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.learners.estimate import judge
from app.learners.estimate.evidence import Evidence
from app.learners.events import Answered, Configured, Skipped
from app.learners.labeling import Guesses
from app.learners.loop import Loop
from app.learners.simulation import simulate
from tests.learners.project import Project
from tests.learners.strategies.pools import bare

ROWS = 2048


@cache
def overlapping():
    """Three classes, of which the best rule gets 13% wrong."""
    truth = np.arange(ROWS) % 3
    points = np.random.default_rng(0).normal(size=(ROWS, 3)) + 2 * np.eye(3)[truth]
    return bare(points), truth


@cache
def learned(strategy="random", propagator="stack", answers=200):
    """With `auto`, the estimate varies threefold by seed, so the middle of five runs is taken."""
    geometry, truth = overlapping()
    settings = {"strategy": strategy, "propagator": propagator, "budget": answers}
    loops = []
    for seed in range(5 if strategy == "auto" else 1):
        config = Configured(rows=ROWS, classes=3, seed=seed, **settings)
        loops.append(Loop(geometry, simulate(geometry, [config], truth).log))
    return sorted(loops, key=lambda loop: risk_of(loop).error)[len(loops) // 2]


def with_guesses(loop, propagator, guesses):
    pool = replace(loop.snapshot(), propagator=propagator)
    return Evidence(pool, guesses, np.zeros(len(guesses.labels), bool))


def risk_of(loop):
    return Evidence.of(loop.snapshot()).risk()


@pytest.mark.parametrize(
    "how",
    [
        pytest.param(("auto", "stack"), marks=pytest.mark.slow),
        ("random", "stack"),
        ("random", "nearest"),
        ("margin", "logistic"),
    ],
)
class TestWhoeverChoseAndLabeledTheRows:
    def test_the_range_covers_the_true_error_and_says_something(self, how):
        loop = learned(*how)
        error, risk = np.mean(loop.labeling().labels != overlapping()[1]), risk_of(loop)
        assert error / 5 < risk.low < error < risk.high < 3.2 * error

    def test_sorting_by_confidence_finds_the_wrong_labels(self, how):
        export = learned(*how).labeling()
        wrong = (export.labels != overlapping()[1])[np.argsort(export.confidence)]
        assert wrong[: ROWS // 10].mean() > 2.5 * wrong.mean()

    def test_confidences_match_the_share_of_right_labels(self, how):
        export = learned(*how).labeling()
        right = export.labels == overlapping()[1]
        for band in np.array_split(np.argsort(export.confidence), 3):
            assert export.confidence[band].mean() == pytest.approx(right[band].mean(), abs=0.1)


def test_the_estimate_is_the_mean_doubt_of_the_export_and_an_answer_has_none():
    loop = learned()
    confidence = loop.labeling().confidence
    assert np.mean(1 - confidence) == pytest.approx(risk_of(loop).error, rel=1e-4)
    assert np.all(confidence[list(loop.history.ledger.answers)] == 1)


def test_the_range_narrows_as_random_answers_add_up():
    few, many = risk_of(learned(answers=30)), risk_of(learned())
    assert many.high - many.low < 0.7 * (few.high - few.low)


def test_a_propagator_that_is_sure_and_wrong_is_not_believed():
    sure = Guesses(np.zeros(ROWS, np.int32), np.ones(ROWS, np.float32))
    risk = with_guesses(learned(), "nearest", sure).risk()
    assert risk.low < 2 / 3 * (ROWS - 200) / ROWS < risk.high


def test_rows_beyond_the_judged_sample_take_the_risk_of_rows_like_them(monkeypatch):
    loop = learned("margin", "logistic")
    whole = risk_of(loop)
    monkeypatch.setattr(judge, "JUDGED_ROWS", 500)
    sampled = risk_of(loop)
    assert sampled.error == pytest.approx(whole.error, rel=0.2)
    assert np.corrcoef(sampled.machine, whole.machine)[0, 1] > 0.5


def test_a_large_pool_is_estimated_from_a_sample_and_audited_with_its_own_labels(monkeypatch):
    monkeypatch.setattr("app.learners.estimate.evidence.SKETCH_ABOVE", ROWS - 1)
    monkeypatch.setattr("app.learners.propagators.stack.SKETCH_ROWS", 500)
    geometry, truth = overlapping()
    loop = learned()
    sketch = Evidence.sketch(loop.snapshot())
    assert len(np.unique(sketch.guesses.confidence)) <= 500
    assert sketch.risk().error == pytest.approx(risk_of(loop).error, rel=0.15)

    config = Configured(rows=ROWS, classes=3, seed=0, strategy="auto", target_error=0.3)
    history = simulate(geometry, [config], truth).loop.history
    assert history.certified
    assert all(np.mean(audit.start.labels != truth) < 0.3 for audit in history.audits)


def test_a_pool_that_is_all_answered_has_no_error():
    project = Project(20, imported=False)
    project.run()
    risk = risk_of(project.loop)
    assert (risk.error, risk.low, risk.high) == (0, 0, 0)


@pytest.mark.parametrize("rows", [(), (0,), (0, 2, 4)])
def test_before_a_second_class_is_seen_the_range_is_still_in_order(rows):
    project = Project(imported=False)
    project.answer(*rows)
    risk = risk_of(project.loop)
    assert 0 <= risk.low <= risk.error <= risk.high <= 1


def test_imported_labels_may_be_wrong_until_an_audit_has_seen_some():
    project = Project()
    before = risk_of(project.loop)
    assert before.low == 0 < before.error < 0.05 < 0.2 < before.high
    project.order(100)
    project.run()
    assert risk_of(project.loop).high < 0.03


@pytest.mark.parametrize("skips", [False, True])
def test_an_audit_reveals_bad_imported_labels_even_if_they_are_skipped(skips):
    project = Project(wrong=range(120))
    project.order(100)
    for row in project.ask(100):
        project.apply(Skipped(row)) if skips and row < 120 else project.answer(row)
    risk = risk_of(project.loop)
    assert 0.1 < risk.low < np.mean(project.export().labels != project.truth) < risk.high


def test_errors_that_an_audit_finds_raise_the_risk_of_the_other_guesses():
    risks = []
    for wrong in ((), range(0, 400, 5)):
        project = Project(imported=False, wrong=wrong)
        project.apply(*(Answered(row, row % 2) for row in range(1, 5)))
        project.order(60)
        project.run(60)
        evidence = Evidence.of(project.loop.snapshot())
        flat = Guesses(evidence.guesses.labels, np.full(400, 0.9, np.float32))
        machine = with_guesses(project.loop, "stack", flat).risk().machine
        risks.append(machine[project.history.ledger.known == UNKNOWN].mean())
    assert risks[0] < 0.1 < risks[1]
