"""Kernel least squares with a penalty for scores that change along the neighbor graph.

It follows Belkin, Niyogi and Sindhwani, "Manifold regularization" (2006).
"""

import numpy as np
from scipy.sparse.csgraph import laplacian

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.propagators.contraction import membership, seed_rows
from app.learners.propagators.linear import Linear
from app.learners.propagators.propagator import Propagator
from app.learners.propagators.rbf import pool_kernel
from app.learners.propagators.samples import labeled_sample
from app.learners.propagators.scores import one_hot
from app.learners.propagators.selection import best_features

# The graph's penalty is measured on a graph contracted to this size.
MAX_NODES = 20_000
# These weights of the graph's penalty against the kernel's are tried. The paper writes γ_I / γ_A.
STRENGTHS = (1000.0, 100.0, 10.0, 1.0, 0.0)


class LaplacianRLS(Propagator):
    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        points = geometry.points
        rbf = pool_kernel(points, rows, labels, rng)
        seeds = seed_rows(len(points), rows, labels, MAX_NODES, rng)
        members, nodes = membership(geometry.graph, seeds), rbf.of(points[seeds])
        penalty = nodes.T @ (laplacian(members.T @ geometry.graph @ members).tocsr() @ nodes)
        roughness, axes = np.linalg.eigh(penalty)
        # Once each axis is shrunk by its roughness, a plain ridge applies both penalties at once.
        shrinkages = [1 / np.sqrt(1 + weight * np.maximum(roughness, 0)) for weight in STRENGTHS]
        rows, labels = labeled_sample(rows, labels, rng)
        labeled = rbf.of(points[rows]) @ axes
        shrink, ridge = best_features(shrinkages, lambda by, at: labeled[at] * by, labels, rng)
        model = fit_ridge(labeled * shrink, one_hot(labels), ridge)
        unshrunk = Linear((axes * shrink) @ model.weights, model.bias)
        return rbf.guesses(unshrunk, lambda scores: scores, points)


def fit_ridge(features: Floats, targets: Floats, ridge: float) -> Linear:
    bias = targets.mean(axis=0)
    system = features.T @ features + ridge * np.eye(features.shape[1])
    return Linear(np.linalg.solve(system, features.T @ (targets - bias)).astype(np.float32), bias)
