"""A large model in a large pool, at a small scale."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.learners.events import Configured, Predicted
from app.learners.hints import NO_HINTS
from app.learners.models import fit_threads, fitting, kernel, ridge, student
from app.learners.models.fitting import model_for
from app.learners.models.model import CHUNK_ROWS
from app.learners.models.model_arrays import from_arrays, to_arrays
from app.learners.models.portable import portable
from app.learners.models.shortlist import Candidates, Shortlist
from tests.learners.strategies.pools import bare

ROWS = np.arange(4096)
TRUTH = ROWS % 3
POOL = bare(np.random.default_rng(0).normal(size=(4096, 3)) + 3 * np.eye(3)[TRUTH])
KNOWN = np.where(ROWS < 300, TRUTH, UNKNOWN)


@pytest.fixture(autouse=True, scope="module")
def small_limits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "MAX_CENTERS", 200)
        patch.setattr(fitting, "TEACHER_CENTERS", 100)
        patch.setattr(fitting, "TEACHER_ROWS", 1_000)
        patch.setattr(fitting, "STUDENT_SAMPLE", 1_000)
        patch.setattr(fitting, "TRIAL_ROWS", (100, 100))
        patch.setattr(student, "CENTERS", 30)
        patch.setattr(kernel, "LARGE", 64)
        patch.setattr(ridge, "LARGE", 64)
        patch.setattr(ridge, "STRIP_ROWS", 40)
        yield


@pytest.fixture(scope="module")
def model(small_limits):
    return model_for(POOL, KNOWN, 0)


def assert_agrees_with_the_whole(model):
    quick, whole = model.guesses(POOL, ROWS), replace(model, student=None).guesses(POOL, ROWS)
    is_whole = np.abs(quick.confidence - whole.confidence) < 1e-5
    assert np.mean(quick.labels != whole.labels) < 0.005
    assert quick.confidence.mean() == pytest.approx(whole.confidence.mean(), abs=0.003)
    assert is_whole[np.argsort(whole.confidence)[:100]].mean() > 0.9
    assert is_whole.mean() < 0.6


def test_the_unsure_rows_get_the_whole_model_s_guess_and_the_others_nearly_so(model):
    assert model.basis.size == 300 and model.student.basis.size == 30
    assert_agrees_with_the_whole(model)


@pytest.mark.parametrize("answers", [300, 500])
def test_the_hints_count_once(answers):
    said = np.where(ROWS % 10 == 0, (TRUTH + 1) % 3, TRUTH).astype(np.int32)[:, None]
    hints = NO_HINTS.after(Configured(rows=4096, classes=3, seed=0, strategy="auto"))
    hints = hints.after(Predicted("model", ROWS, said, np.full(said.shape, np.nan, np.float32)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("app.learners.models.spread.LANDMARKS", (50, 50))
        model = model_for(POOL, np.where(answers > ROWS, TRUTH, UNKNOWN), 0, hints=hints)
    assert model.follows_hints
    assert_agrees_with_the_whole(model)


def test_labels_that_a_student_cannot_follow_get_none():
    noise = np.random.default_rng(0).integers(3, size=4096)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "weigh_members", lambda *_: ({"narrow": 1.0}, 0.01))
        assert model_for(POOL, np.where(ROWS < 300, noise, UNKNOWN), 0).student is None


def test_a_row_s_guess_does_not_depend_on_the_other_rows(model):
    together, some = model.guesses(POOL, ROWS), ROWS[::-7]
    block = model.guesses(POOL, ROWS[CHUNK_ROWS:])
    np.testing.assert_array_equal(block.confidence, together.confidence[CHUNK_ROWS:])
    apart = model.guesses(POOL, some)
    np.testing.assert_array_equal(apart.labels, together.labels[some])
    np.testing.assert_allclose(apart.confidence, together.confidence[some], atol=1e-3)


def test_a_row_that_is_not_shortlisted_is_asked_with_the_guess_of_the_export(model):
    listed, rows = ROWS[300:310], ROWS[310:350]
    shortlist = Shortlist(model, POOL, Candidates.of(model, POOL, listed, np.ones(10)))
    labels, confidence = zip(*(shortlist.opinion(row, 1) for row in rows.tolist()), strict=True)
    exported = model.guesses(POOL, rows)
    np.testing.assert_array_equal(np.ravel(labels), exported.labels)
    np.testing.assert_allclose(confidence, exported.confidence, atol=1e-4)


def test_it_is_the_same_on_several_cores_and_once_stored(model, monkeypatch):
    monkeypatch.setattr(fit_threads.os, "cpu_count", lambda: 3)
    with fit_threads.all_cores():
        threaded = model_for(POOL, KNOWN, 0)
    for other in (threaded, from_arrays(to_arrays(model)), pickle.loads(pickle.dumps(model))):
        found = other.guesses(POOL, ROWS).confidence
        np.testing.assert_array_equal(found, model.guesses(POOL, ROWS).confidence)


def test_new_rows_are_scored_by_the_whole_model(model):
    assert to_arrays(portable(model, POOL)[0]).keys() == {
        name for name in to_arrays(model) if not name.startswith("student.")
    }
