"""Order rows by how much an answer would lower the others' variance, weighed by their doubt."""

import numpy as np

from app.arrays import Floats, Ints


def most_telling(
    covariance: Floats, noise: float, doubts: Floats, stands_for: Floats, count: int
) -> Ints:
    """Choose up to `count` rows, each on the supposition that those before it are answered.

    `covariance` begins with rows that are asked already, and goes on with the candidates. Each of
    those stands for so many rows of the pool.
    """
    covariance, asked = covariance.astype(np.float32), len(covariance) - len(doubts)
    alike = covariance[:asked, :asked] + noise * np.eye(asked, dtype=np.float32)
    between = covariance[:asked, asked:]
    covariance = covariance[asked:, asked:] - between.T @ np.linalg.solve(alike, between)
    weights, order = (doubts * stands_for).astype(np.float32), list[int]()
    for _ in range(min(count, len(doubts))):
        variances = covariance.diagonal().clip(min=0)
        lowered = np.square(covariance) @ weights + np.square(variances) * (doubts - weights)
        gains = doubts * lowered / (variances + noise)
        gains[order] = -np.inf
        order.append(best := int(gains.argmax()))
        shared = covariance[best] / np.sqrt(variances[best] + np.float32(noise))
        covariance -= np.outer(shared, shared)
    return np.array(order, np.int64)
