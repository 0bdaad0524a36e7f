"""What an audit knows at one moment. The server and `fewlabel verify` both work from this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints
from app.learners.knowledge import Opinion
from app.learners.tasks.task import Task


class Basis(IntEnum):
    """How the bound accounts for a row's label."""

    AUDITED = 0  # The draws speak for it.
    ON_TRUST = 1  # It counts as right, because a person's word is final for it.
    ASSUMED_WRONG = 2


@dataclass(frozen=True)
class Standing:
    # The draws that count, in order; whether each counts as wrong; and the label that people gave
    # it, which is UNKNOWN if it could be any.
    drawn: Ints
    wrong: Bools
    said: Ints
    # Every row that is not simply audited under its frozen label, with its label in the export.
    listed: Ints
    final: Ints
    basis: Ints
    corrected: Bools  # Whether the audit drew that row, and an answer put its label right.
    # If the draws were asked out of turn, this is their order, with those that were not asked.
    order: Ints | None = None
    # Where a row has several labels, people may agree on one label and still give different sets.
    # So this has a line for each draw, with every set that was given instead of the frozen one.
    also_said: Ints | None = None

    @property
    def possible(self) -> Ints:
        """A line for each draw, with the labels that may be its right one. `said` is the first."""
        return np.column_stack([self.said, *([] if self.also_said is None else [self.also_said])])


def said_instead(
    frozen: int, final: int, heard: Iterable[Opinion], task: Task, is_merged: bool
) -> list[int]:
    """What may be right for a draw that counts as wrong, going by all that was ever said of it.

    `is_merged` says that its answer differed, and has since been merged with the frozen label. The
    draw stays wrong, but the answer still tells which labels the row does not have.
    """
    others = {said.answer for said in heard} - {UNKNOWN if is_merged else frozen, UNKNOWN}
    if final not in others or (len(others) > 1 and not task.is_multi):
        return [UNKNOWN]
    return [final, *sorted(others - {final})]


def said_of(frozen: Ints, wrong: Bools, instead: Sequence[list[int]]) -> tuple[Ints, Ints]:
    """`said` and `also_said`, from the draws' frozen labels and `said_instead` of the wrong."""
    width = max(map(len, instead), default=1)
    possible = np.repeat(frozen[:, None], width, axis=1)
    for at, labels in zip(np.flatnonzero(wrong), instead, strict=True):
        possible[at] = np.resize(labels, width)
    return possible[:, 0], possible[:, 1:]
