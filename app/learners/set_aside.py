"""Where a row has several labels, what people said before a label was added.

Such an answer leaves the new label unsaid. So it no longer settles its row, which may be asked
anew, but it still counts against the budget, and the machine still learns from it.
"""

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.learners.knowledge import Opinion, verdict_of
from app.learners.tasks.multi_label import MultiLabel


class SetAside:
    """A part of the ledger, which alone changes it."""

    def __init__(self) -> None:
        self.opinions: dict[int, tuple[Opinion, ...]] = {}  # For each row, oldest first.
        self.answers: Ints = np.empty(0, np.int32)  # Each row's answer that stood last, or UNKNOWN.
        self.rounds = 0  # How many times these rows were answered, each time with other labels.
        self.revisions = 0  # How many times such an answer was taken back or corrected.
        self._rounds_of: dict[int, int] = {}

    def keep(self, row: int, old: tuple[Opinion, ...], task: MultiLabel, by_majority: bool) -> None:
        """Replace the row's opinions."""
        rounds = _in_rounds(old, task)
        self.rounds += len(rounds) - self._rounds_of.pop(row, 0)
        self.answers[row] = verdict_of(rounds[-1] if old else (), task, by_majority).answer
        if old:
            self.opinions[row], self._rounds_of[row] = old, len(rounds)
        else:
            self.opinions.pop(row, None)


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


def _in_rounds(old: tuple[Opinion, ...], task: MultiLabel) -> list[list[Opinion]]:
    """A row's old answers, grouped by the labels that there were then, oldest first."""
    rounds: dict[int, list[Opinion]] = {}
    for opinion in old:
        if opinion.answer != UNKNOWN:
            rounds.setdefault(len(task.unsaid(opinion.answer)), []).append(opinion)
    return [rounds[unsaid] for unsaid in sorted(rounds, reverse=True)]
