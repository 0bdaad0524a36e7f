"""Fit a linear model under any smooth loss.

scikit-learn's classifiers do not serve here. They have no loss on unlabeled rows, and they warn
once there are more than half as many classes as labels, which is how many pools begin.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy.optimize import minimize

from app.arrays import Floats

# A loss takes scores, as [rows, classes], and returns each row's loss and its gradient.
Loss: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

# One fit may spend this many multiplications. The limit is met only with hundreds of classes.
MAX_WORK = 3e11


@dataclass(frozen=True)
class Linear:
    weights: Floats  # Its shape is [features, classes].
    bias: Floats  # There is one for each class.

    @classmethod
    def constant(cls, features: Floats, bias: Floats) -> Self:
        return cls(np.zeros((features.shape[1], len(bias)), np.float32), bias)

    def scores(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


def fit_linear(
    features: Floats,
    loss: Loss,
    costs: Floats,
    start: Linear,
    *,
    steps: int = 100,
    keep_bias: bool = False,
) -> Linear:
    """Minimize ½|weights|² + Σ cost × loss by L-BFGS. The bias is not penalized."""
    design = np.column_stack([features, np.ones(len(features), np.float32)])
    penalty = np.append(np.ones(features.shape[1]), 0)[:, None]
    # In these units the objective is about equally curved along every feature.
    unit = 1 / np.sqrt(penalty + 0.1 * np.einsum("i,ij,ij->j", costs, design, design)[:, None])
    row_costs = costs.astype(design.dtype)[:, None]

    def unpacked(flat: Floats) -> Floats:
        weights: Floats = flat.reshape(len(unit), -1) * unit
        return weights

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = unpacked(flat)
        losses, slopes = loss(design @ weights.astype(design.dtype))
        value = 0.5 * np.sum(penalty * weights**2) + costs.astype(np.float64) @ losses
        gradient = penalty * weights + design.T @ (row_costs * slopes)
        if keep_bias:
            gradient[-1] = 0
        return float(value), (gradient * unit).ravel()

    first = np.vstack([start.weights, start.bias]) / unit
    options = {"maxiter": min(steps, 1 + int(MAX_WORK / first.size / len(design))), "ftol": 1e-6}
    found = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", options=options)
    weights = unpacked(found.x).astype(np.float32)
    return Linear(weights[:-1], weights[-1])
