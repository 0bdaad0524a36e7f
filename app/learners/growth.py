"""How quickly an open set of labels is growing."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple, Self

WINDOW = 20, 100  # The recent answers are the later half of all, within these limits.
QUICK = 0.05  # The set grows quickly while more than this share of them bring a label.
# The tour of the clusters gets this multiple of that share of the queries, and at least the second.
TOUR_FACTOR, LEAST_TOUR = 8, 0.1


class Growth(NamedTuple):
    """So many labels were added during so many recent answers."""

    labels: int
    answers: int

    @classmethod
    def of(cls, added_at: Sequence[int], answers: int) -> Self:
        """`added_at` has the count of answers at which each label was added, in rising order."""
        recent = min(max(answers // 2, WINDOW[0]), WINDOW[1], answers)
        return cls(len(added_at) - bisect_left(added_at, answers - recent), recent)

    @property
    def is_quick(self) -> bool:
        return self.labels > QUICK * self.answers

    @property
    def tour_share(self) -> float:
        return max(TOUR_FACTOR * self.labels / max(self.answers, 1), LEAST_TOUR)
