"""A transductive SVM on distances that are shorter along paths through dense regions.

It follows Chapelle and Zien, "Semi-supervised classification by low density separation" (2005).
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from app.arrays import Floats, Ints, Sparse
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.rbf import inverse_root, landmark_rows, squared_distances
from app.learners.propagators.samples import labeled_sample, unlabeled_sample
from app.learners.propagators.scores import in_chunks
from app.learners.propagators.selection import best_features
from app.learners.propagators.svm import margin_beliefs
from app.learners.propagators.tsvm import fit_tsvm

# These values of the paper's ρ are tried, in units of one over the mean edge length. At 0 the
# distance is the straight one. As ρ grows, it tends to the longest edge on the best path.
RHOS = (4.0, 2.0, 0.0)
GAMMA = 0.5
# There are this many labeled landmarks and as many unlabeled. Each costs a search of the graph.
LANDMARKS = 200


class LowDensitySeparation(Propagator):
    max_rows = 20_000

    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        landmarks = landmark_rows(geometry.rows, rows, labels, (LANDMARKS, LANDMARKS), rng)
        unlabeled = unlabeled_sample(geometry.rows, rows, labels, rng)
        rows, labels = labeled_sample(rows, labels, rng)
        embeddings = [
            embedded(path_distances(geometry.points, geometry.graph, landmarks, rho), landmarks)
            for rho in RHOS
        ]
        features, _ = best_features(embeddings, lambda each, at: each[rows[at]], labels, rng)
        model = fit_tsvm(features[rows], labels, features[unlabeled])
        return in_chunks(
            lambda chunk: margin_beliefs(model.scores(features[chunk])),
            geometry.rows,
            len(model.bias),
        )


def path_distances(points: Floats, graph: Sparse, landmarks: Ints, rho: float) -> Floats:
    """Return the distance from each row to each landmark.

    It is ln(1 + Σ (exp(ρ × edge) - 1)) / ρ, summed over the edges of the best path. That path is
    either one straight step or a path in the graph.
    """
    straight = np.sqrt(squared_distances(points, points[landmarks]))
    edges = graph.tocoo()
    lengths = np.linalg.norm(points[edges.row] - points[edges.col], axis=1).astype(np.float64)
    if rho == 0 or not lengths.any():
        return straight
    rho /= lengths[lengths > 0].mean()
    # An edge that would overflow is as good as cut.
    costs = np.expm1(np.minimum(rho * lengths, 600))
    paths = dijkstra(csr_array((costs, (edges.row, edges.col)), graph.shape), indices=landmarks)
    distances: Floats = np.minimum(np.log1p(paths.T) / rho, straight, dtype=np.float32)
    return distances


def embedded(distances: Floats, landmarks: Ints) -> Floats:
    """Return features whose dot products approximate a Gaussian kernel of the distances."""
    squared = distances**2
    kernel = np.exp(-np.minimum(2 * GAMMA * squared / (squared.mean() + 1e-12), 30))
    features: Floats = kernel @ inverse_root(kernel[landmarks])
    return features
