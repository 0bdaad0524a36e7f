"""What people have said of rows whose set of labels is not settled."""

from typing import NamedTuple

from app.arrays import UNKNOWN, Ints
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import Ticks, over, unpacked


class PartialLabels(NamedTuple):
    """The machine learns from these ticks, and guesses only the labels that they leave unsaid."""

    rows: Ints
    ticks: Ticks
    sources: Ints  # the highest source that has a part in each row's ticks

    def having(self, label: int) -> Ints:
        return self.rows[unpacked(self.ticks, label + 1)[0][:, label]]

    def first(self, rows: int) -> "PartialLabels":
        kept = self.rows < rows
        return PartialLabels(self.rows[kept], self.ticks[kept], self.sources[kept])

    def laid_over(self, task: MultiLabel, answers: Ints) -> tuple[MultiLabel, Ints]:
        """The machine's sets for all rows, put right where people have said otherwise."""
        is_guessed = answers[self.rows] != UNKNOWN
        rows, answers = self.rows[is_guessed], answers.copy()
        task, answers[rows] = task.listing(
            over(self.ticks[is_guessed], task.ticks_of(answers[rows]))
        )
        return task, answers
