import numpy as np
import pytest

from app.learners.propagators import samples, scores
from tests.learners.propagators.pools import islands, knowing, propagate


def test_a_stratified_sample_keeps_the_proportions_and_the_rarest_class():
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat([0, 1, 2], [700, 299, 1]))
    assert np.bincount(labels[samples.stratified(labels, 100, rng)]).tolist() == [70, 29, 1]


def test_other_rows_are_distinct_and_not_among_the_given_ones():
    others = samples.other_rows(100, np.arange(0, 100, 2), 30, np.random.default_rng(0))
    assert len(set(others)) == 30
    assert np.all(others % 2 == 1)


def test_confidence_is_the_share_of_the_positive_scores_or_else_chance():
    guesses = scores.from_scores(np.array([[1.0, 3, -2, 0], [-2, -3, -1, -4]]))
    assert guesses.labels.tolist() == [1, 2]
    assert guesses.confidence.tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    "name",
    "logistic svm em_gaussian em_naive_bayes tsvm entropy lds laplacian_rls cluster_kernel".split(),  # noqa: SIM905
)
def test_a_fit_on_a_sample_scored_in_chunks_still_labels_every_row(name, monkeypatch):
    monkeypatch.setattr(samples, "FIT_CELLS", 45)
    monkeypatch.setattr(scores, "CHUNK_CELLS", 200)
    geometry, truth = islands()
    guesses = propagate(name, geometry, knowing(truth, np.arange(50)))
    assert guesses.labels.tolist() == truth.tolist()
