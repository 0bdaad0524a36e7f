"""What people have said of rows whose set of labels is not settled."""

from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.learners.knowledge import Opinion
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


def split_by_age(
    opinions: tuple[Opinion, ...], task: MultiLabel
) -> tuple[tuple[Opinion, ...], tuple[Opinion, ...]]:
    """The opinions from before a label was added, and the others. Old skips go with old answers."""
    answers = np.array([opinion.answer for opinion in opinions], np.int32)
    is_old = ~task.is_whole(answers) & (answers != UNKNOWN)
    if not is_old.any():
        return (), opinions
    is_old |= (answers == UNKNOWN) & (np.arange(len(answers)) < np.flatnonzero(is_old)[-1])
    return (
        tuple(opinion for opinion, old in zip(opinions, is_old, strict=True) if old),
        tuple(opinion for opinion, old in zip(opinions, is_old, strict=True) if not old),
    )


def rounds_of(old: tuple[Opinion, ...], task: MultiLabel) -> list[list[Opinion]]:
    """A row's old answers, grouped by the labels that there were then, oldest first."""
    rounds: dict[int, list[Opinion]] = {}
    for opinion in old:
        if opinion.answer != UNKNOWN:
            rounds.setdefault(len(task.unsaid(opinion.answer)), []).append(opinion)
    return [rounds[unsaid] for unsaid in sorted(rounds, reverse=True)]
