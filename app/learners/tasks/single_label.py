"""Each row has exactly one label, and an answer is that label's position."""

from collections.abc import Sequence

from app.errors import Invalid
from app.learners.tasks.task import Task


class SingleLabel(Task):
    def answer_of(self, labels: Sequence[int]) -> int:
        if len(labels) != 1:
            raise Invalid(f"A row of this pool has one label, and {len(labels)} were given.")
        return labels[0]

    def agree(self, first: int, second: int) -> bool:
        return first == second

    def written(self, answer: int, names: Sequence[str]) -> str:
        return names[answer]
