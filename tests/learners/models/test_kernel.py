import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from app.learners.models import kernel
from app.learners.models.kernel import BLUNTING, Basis, Term, blend
from tests.learners.models.features import unchanged


def test_a_basis_gives_the_weighted_sum_of_its_terms_across_chunks(monkeypatch):
    monkeypatch.setattr(kernel, "CHUNK_CELLS", 1)
    a, b = np.random.default_rng(0).normal(size=(2, 600, 3)).astype(np.float32)
    terms = {Term("a", 0.5): 0.2, Term("a", 2.0): 0.3, Term("b", 0.7, peaked=True): 0.5}
    pool, views = unchanged(a=a, b=b)
    basis = Basis.around(pool, np.arange(5), views, terms)
    in_a, in_b = cdist(a, a[:5], "sqeuclidean"), cdist(b, b[:5], "sqeuclidean")
    expected = 0.2 * np.exp(-0.5 * in_a) + 0.3 * np.exp(-2 * in_a)
    expected += 0.5 * np.exp(-0.7 * np.sqrt(in_b + BLUNTING))
    np.testing.assert_allclose(basis.at(pool, np.arange(600)), expected, atol=1e-4)


def test_sparse_unit_rows_are_compared_by_their_distance():
    words = csr_array(np.array([[1, 0], [0, 1], [0.6, 0.8]], np.float32))
    gram = Basis({Term("words", 1.0): 1.0}, {}, {"words": words}).gram()
    np.testing.assert_allclose(gram[0], np.exp([0, -2, -0.8]), rtol=1e-5)


def test_a_blend_adds_up_shared_terms_and_drops_those_without_weight():
    a, b, c = (Term(view, 1.0) for view in "abc")
    assert blend([(0.5, {a: 0.5, b: 0.5}), (0.5, {a: 1}), (0, {c: 1})]) == {a: 0.75, b: 0.25}
