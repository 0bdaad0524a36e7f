"""Hints follow the log, and steer the stack as far as the answers bear them out."""

import io
from functools import cache

import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.geometry.prepare import geometry_of
from app.learners.estimate.model_accuracy import accuracy_of
from app.learners.events import Configured, Named, Predicted
from app.learners.hints import NO_HINTS, Predictions
from app.learners.labeling import Labeling
from app.learners.models.fitting import model_for
from app.learners.models.model_arrays import from_arrays, to_arrays
from app.learners.models.ridge import one_hot
from tests.learners.strategies.pools import Pool, bare

ROWS, CLASSES = np.arange(256), 4
TRUTH = ROWS % CLASSES
NOISE = np.random.default_rng(0).normal(size=(256, 8)).astype(np.float32)
RANDOM = np.random.default_rng(1).integers(CLASSES, size=256)
AXES = np.eye(CLASSES, 8, dtype=np.float32)
# The features of one pool say nothing of the labels. In the other, each class lies along an axis.
BLIND, APART = bare(NOISE), bare(NOISE + 10 * AXES[TRUTH])


def configured(rows=256, classes=CLASSES, **more):
    return Configured(rows=rows, classes=classes, seed=0, strategy="auto", **more)


def said(labels, rows=ROWS, confidence=np.nan, source="model"):
    labels = np.array(labels, np.int32).reshape(len(rows), -1)
    sure = np.broadcast_to(np.float32(confidence).T, labels.T.shape).T
    return Predicted(source, np.array(rows), labels, sure)


def after(*events):
    hints = NO_HINTS
    for event in events:
        hints = hints.after(event)
    return hints


def fitted(pool, answers, *events):
    known = np.where(answers > ROWS, TRUTH, UNKNOWN)
    return model_for(pool, known, 0, hints=after(configured(), *events))


def labels_of(model, pool):
    return model.guesses(pool, ROWS).labels


def test_predictions_follow_later_ones_an_append_and_a_merge():
    log = [configured(3, 3), said([0, 1], [0, 1]), said([2], [1]), configured(4, 3)]
    assert after(*log).predictions["model"].best.tolist() == [0, 2, UNKNOWN, UNKNOWN]

    merged = after(*log, configured(4, 2, relabel=[1, 0, 0]))
    assert merged.predictions["model"].best.tolist() == [1, 0, UNKNOWN, UNKNOWN]
    assert not after(*log, Predicted("model", ROWS[:0], np.empty((0, 1)), np.empty((0, 1))))


def test_names_last_until_the_labels_or_the_points_change():
    log = configured(), Named(AXES)

    assert after(*log, configured(budget=5)).digest == after(*log).digest != ""
    assert not after(*log, configured(classes=5))
    assert not after(*log, configured(preparation=1))


@pytest.mark.parametrize("answers", [0, 1, 40])
def test_a_model_that_is_right_labels_a_pool_whose_features_say_nothing(answers):
    assert np.array_equal(labels_of(fitted(BLIND, answers, said(TRUTH)), BLIND), TRUTH)


@pytest.mark.parametrize("hint", [said(RANDOM), Named(np.roll(AXES, 1, axis=0))])
def test_random_predictions_and_shuffled_names_fade(hint):
    assert np.mean(labels_of(fitted(APART, 0, hint), APART) == TRUTH) < 0.35

    model = fitted(APART, 40, hint)
    assert not model.follows_hints
    assert np.array_equal(labels_of(model, APART), TRUTH)


def test_the_answers_tell_a_good_model_from_a_random_one():
    model = fitted(BLIND, 60, said(TRUTH, source="good"), said(RANDOM, source="random"))

    assert model.prior.belief == pytest.approx([1, 0], abs=0.1)
    assert np.array_equal(labels_of(model, BLIND), TRUTH)


def test_a_model_that_swaps_two_classes_is_corrected_for_those_alone():
    swapped = np.array([0, 1, 3, 2])[TRUTH]

    assert np.array_equal(labels_of(fitted(BLIND, 60, said(swapped)), BLIND), TRUTH)


def test_a_model_is_believed_where_it_is_confident():
    is_sure = ROWS // CLASSES % 2 == 0
    event = said(np.where(is_sure, TRUTH, RANDOM), confidence=np.where(is_sure, 0.9, 0.5))
    sureness = fitted(BLIND, 100, event).guesses(BLIND, ROWS).confidence[100:]

    # It is right on all of its sure rows, and on a quarter of the others.
    assert sureness[is_sure[100:]].mean() > 0.8 > 0.6 > sureness[~is_sure[100:]].mean()


def test_a_few_predictions_are_spread_over_their_gaps():
    model = fitted(APART, 0, said(TRUTH[:12], ROWS[:12]))

    assert np.array_equal(labels_of(model, APART), TRUTH)


def test_names_label_the_rows_that_lie_towards_them_and_an_empty_name_takes_none():
    assert np.array_equal(labels_of(fitted(APART, 0, Named(AXES)), APART), TRUTH)

    hints = after(configured(classes=5), Named(np.vstack([np.full((1, 8), np.nan, "f"), AXES])))
    model = model_for(APART, np.full(256, UNKNOWN), 0, hints=hints)
    assert np.array_equal(labels_of(model, APART), TRUTH + 1)


def test_a_left_out_score_is_that_of_a_regression_without_the_row():
    model = fitted(APART, 16, said(np.where(ROWS % 5, TRUTH, RANDOM)))
    gram, expected = model.basis.gram(), model.prior.scores(APART, model.rows)
    left = one_hot(model.columns, CLASSES) - expected
    for row, others in enumerate(~np.eye(16, dtype=bool)):
        inner = gram[np.ix_(others, others)] + model.ridge * np.eye(15)
        expected[row] += gram[row, others] @ np.linalg.solve(inner, left[others])

    assert model.left_out_scores(APART, model.rows) == pytest.approx(expected, abs=0.01)


def test_a_model_with_hints_is_stored_without_pickles_and_serves_new_rows():
    ranked = said(np.c_[TRUTH, (TRUTH + 1) % CLASSES], confidence=np.tile([0.7, 0.3], (256, 1)))
    events, file = (ranked, Named(AXES)), io.BytesIO()
    model, hints = fitted(APART, 30, *events), after(configured(), *events)
    np.savez(file, **to_arrays(model))
    file.seek(0)
    arrays, expected = dict(np.load(file, allow_pickle=False)), model.scores(APART, ROWS)

    assert np.array_equal(from_arrays(arrays, hints).scores(APART, ROWS), expected)
    as_new = from_arrays(arrays).for_new_rows(hints.predictions)
    assert as_new.scores(APART, ROWS) == pytest.approx(expected, abs=0.01)


def test_a_model_is_fitted_anew_when_the_hints_change():
    known, hints = np.where(ROWS < 8, TRUTH, UNKNOWN), after(configured(), Named(AXES))
    model = model_for(APART, known, 0, hints=hints)
    without = model_for(APART, known, 0, model)

    assert model_for(APART, known, 0, model, hints) is model
    assert (model.hints_digest, without.hints_digest, without.prior) == (hints.digest, "", None)


@cache
def overlapping():
    return geometry_of(NOISE + 2 * AXES[TRUTH])


def test_a_restart_changes_no_query_of_a_pool_with_hints():
    hints = said(np.where(ROWS % 5, TRUTH, RANDOM)), Named(AXES)
    steady, restarted = (Pool(overlapping(), TRUTH, "auto", before=hints) for _ in range(2))
    steady.run(20)
    restarted.run(13)
    restarted.restart()
    restarted.run(7)

    assert restarted.asked == steady.asked


def test_accuracy_counts_only_predicted_rows_and_allows_for_doubtful_labels():
    predicted = Predictions(np.array([[0], [0], [0], [1], [UNKNOWN]]), np.ones((5, 1)))
    labels = np.zeros(5, np.int32)
    sure = accuracy_of(predicted, Labeling(labels, labels, np.ones(5)), 2)
    assert (sure.low, sure.accuracy, sure.high) == (0.25, 0.75, 1)  # There is no answer yet.

    # Of two labels, the model has the right one wherever it differs from a wrong one.
    unsure = accuracy_of(predicted, Labeling(labels, labels, np.full(5, 0.8)), 2)
    assert unsure.accuracy == pytest.approx((3 * 0.8 + 0.2) / 4)
    assert unsure.low < unsure.accuracy < unsure.high
