"""Linear models under any smooth loss.

scikit-learn's classifiers do not serve here. They have no loss on unlabeled rows, and they warn
once there are more than half as many classes as labels, which is how many pools begin.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize

from app.arrays import Floats

# From scores [rows, classes] to each row's loss and to its gradient in the scores.
Loss: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Linear:
    weights: Floats  # [features, classes]
    bias: Floats  # [classes]

    def scores(self, features: Floats) -> Floats:
        return features @ self.weights + self.bias


def fit_linear(
    features: Floats, loss: Loss, costs: Floats, start: Linear | int, steps: int = 100
) -> Linear:
    """Minimize ½|weights|² + Σ cost × loss by L-BFGS, from a model or, given the number of
    classes, from zero. The bias is not penalized."""
    design = np.column_stack([features, np.ones(len(features), np.float32)])
    penalty = np.append(np.ones(features.shape[1]), 0)[:, None]
    # In these units the objective is about equally curved along every feature.
    unit = 1 / np.sqrt(penalty + 0.1 * np.einsum("i,ij,ij->j", costs, design, design)[:, None])
    row_costs = costs.astype(design.dtype)[:, None]

    def unpacked(flat: Floats) -> Floats:
        return flat.reshape(len(unit), -1) * unit

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = unpacked(flat)
        losses, slopes = loss(design @ weights.astype(design.dtype))
        value = 0.5 * np.sum(penalty * weights**2) + costs.astype(np.float64) @ losses
        return float(value), ((penalty * weights + design.T @ (row_costs * slopes)) * unit).ravel()

    if isinstance(start, Linear):
        first = np.vstack([start.weights, start.bias]) / unit
    else:
        first = np.zeros((len(unit), start))
    options = {"maxiter": steps, "ftol": 1e-6}
    found = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", options=options)
    weights = unpacked(found.x).astype(np.float32)
    return Linear(weights[:-1], weights[-1])
