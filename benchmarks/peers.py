"""Other active learning libraries, on the features that fewlabel prepares.

They refit from scratch, so they ask in batches that each add a fifth to their labels.
"""

from collections.abc import Callable, Sequence

import graphlearning as gl
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import TypiClust, UncertaintySampling
from sklearn.svm import SVC

from app.arrays import UNKNOWN, Floats, Ints, Sparse
from benchmarks.datasets import Dataset

GROWTH = 0.2
LEAST_BATCH = 4
WEAK_LINK = 0.01

# A step is given the known labels and a batch size. It returns a label for every row, and the next
# batch of rows to ask.
Step = Callable[[Ints, int], tuple[Ints, Ints]]


class SoftSVC(SVC):
    """Ranks rows by the SVM's decision values, at a fraction of the cost of Platt scaling."""

    def predict_proba(self, X: Floats) -> Floats:
        values = self.decision_function(X)
        return softmax(values if values.ndim == 2 else np.column_stack([-values, values]), axis=1)


def scikit_activeml(dataset: Dataset, seed: int, checkpoints: Sequence[int]) -> list[float]:
    """Start with TypiClust, and go on with margin sampling by an RBF SVM."""
    points = dataset.geometry.points.astype(np.float64)
    margin = UncertaintySampling("margin_sampling", missing_label=UNKNOWN, random_state=seed)
    svm = SklearnClassifier(SoftSVC(C=10, gamma=1.0), missing_label=UNKNOWN, random_state=seed)

    def step(known: Ints, size: int) -> tuple[Ints, Ints]:
        svm.fit(points, known)
        batch = margin.query(points, known, svm, fit_clf=False, batch_size=size)
        return svm.predict(points) if np.sum(known != UNKNOWN) in checkpoints else known, batch

    typical = TypiClust(missing_label=UNKNOWN, random_state=seed)
    size = min(max(20, 2 * dataset.classes), checkpoints[0])
    first = typical.query(points, np.full(len(points), UNKNOWN), batch_size=size)
    return _errors(step, first, dataset.truth, checkpoints)


def graphlearning(dataset: Dataset, seed: int, checkpoints: Sequence[int]) -> list[float]:
    """Run Poisson-reweighted Laplace learning with margin sampling, from one label a class."""
    truth = dataset.truth
    model = gl.ssl.laplace(_connected(dataset.geometry.graph), reweighting="poisson", tol=1e-3)
    margin = gl.active_learning.unc_sampling("smallest_margin")

    def step(known: Ints, size: int) -> tuple[Ints, Ints]:
        rows, others = np.flatnonzero(known != UNKNOWN), np.flatnonzero(known == UNKNOWN)
        scores = model.fit(rows, known[rows])
        return scores.argmax(axis=1), others[np.argsort(-margin.compute(scores, others))[:size]]

    rng = np.random.default_rng(seed)
    first = [rng.choice(np.flatnonzero(truth == label)) for label in range(dataset.classes)]
    return _errors(step, np.array(first), truth, checkpoints)


def _connected(graph: Sparse) -> Sparse:
    """The reweighting solves Poisson's equation, which has no solution on a graph in pieces."""
    firsts = np.unique(connected_components(graph)[1], return_index=True)[1]
    links = np.full(len(firsts) - 1, WEAK_LINK), (firsts[:-1], firsts[1:])
    chain = sparse.csr_array(links, graph.shape)
    return graph + chain + chain.T


def _errors(step: Step, batch: Ints, truth: Ints, checkpoints: Sequence[int]) -> list[float]:
    known, errors = np.full(len(truth), UNKNOWN), []
    while len(errors) < len(checkpoints):
        known[batch] = truth[batch]
        answers = int(np.sum(known != UNKNOWN))
        room = min((later - answers for later in checkpoints if later > answers), default=1)
        labels, batch = step(known, min(max(LEAST_BATCH, int(GROWTH * answers)), room))
        if answers in checkpoints:
            errors.append(float(np.mean(np.where(known == UNKNOWN, labels, known) != truth)))
    return errors
