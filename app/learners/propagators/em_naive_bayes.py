"""Multinomial naive Bayes on the texts' words, fitted by EM.

It follows Nigam, McCallum, Thrun and Mitchell, "Text classification from labeled and unlabeled
documents using EM" (2000).
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from app.arrays import Floats, Ints, Sparse
from app.errors import Invalid
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.em import fit_em
from app.learners.propagators.linear import Linear
from app.learners.propagators.logistic import logistic_guesses
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.samples import FIT_CELLS, labeled_sample, unlabeled_sample
from app.learners.propagators.scores import class_count
from app.learners.shape import Shape

NO_TEXT = (
    "em_naive_bayes counts words, and the pool has no text among its features. "
    "Choose em_gaussian or stack."
)
# Every text is scaled to this many words, and every class has seen every word this often.
LENGTH = 20.0
PSEUDOCOUNT = 0.05


class NaiveBayesEM(Propagator):
    max_rows = 200_000

    def check(self, shape: Shape) -> None:
        if not shape.has_text:
            raise Invalid(NO_TEXT)
        super().check(shape)

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        if geometry.words is None:
            raise Invalid(NO_TEXT)
        texts = weighted_words(geometry.words, FIT_CELLS // class_count(labels))
        unlabeled = unlabeled_sample(geometry.rows, rows, labels, rng)
        rows, labels = labeled_sample(rows, labels, rng)
        return logistic_guesses(fit_em(texts[rows], labels, texts[unlabeled], naive_bayes), texts)


def weighted_words(counts: Sparse, vocabulary: int) -> Sparse:
    """Keep the commonest words, damp their counts, weigh them by rarity, and even out lengths.

    On raw counts EM sorts texts by their style and length instead of by their topic.
    """
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    kept = np.sort(np.argsort(-texts, kind="stable")[:vocabulary])
    rarity = np.log((2 + counts.shape[0]) / (1 + texts[kept]))
    weighted = counts[:, kept].log1p() @ diags_array(rarity)
    scale = LENGTH / np.maximum(weighted.sum(axis=1), 1e-12)
    return csr_array(diags_array(scale) @ weighted, dtype=np.float32)


def naive_bayes(mass: Floats, sums: Floats) -> Linear:
    smoothed = sums + PSEUDOCOUNT
    return Linear(np.log(smoothed / smoothed.sum(axis=0)), np.log(mass + 1))
