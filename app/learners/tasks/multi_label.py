"""A row has any number of labels, and an answer is the number of a set in a growing list.

A set may leave labels unsaid. It does so if it is older than a label, or comes from a bulk change
of one label, or from a file with empty cells. Such a set never becomes whole. If a label that it
has is merged with one that it leaves unsaid, both bits of the merged label are set in the list.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from app.arrays import UNKNOWN, Array, Bools, Floats, Ints
from app.geometry.matrices import spans
from app.learners.tasks.task import Task
from app.learners.tasks.ticks import Ticks, blank, listed, ticked, unpacked

_BLOCK_CELLS = 2**22  # So many labels of sets are unpacked at a time.


class MultiLabel(Task):
    is_multi = True

    def __init__(self, classes: int = 0, sets: Ticks | None = None) -> None:
        super().__init__(classes)
        nothing = blank(1, classes)  # UNKNOWN, being -1, picks this last entry.
        self._table = nothing if sets is None else np.concatenate([sets, nothing])

    @property
    def sets(self) -> Ticks:
        """Every set that has a number, in that order."""
        return self._table[:-1]

    def ticks_of(self, answers: Ints) -> Ticks:
        ticks = self._table[answers]
        ticks[:, 1] &= ~ticks[:, 0]
        return ticks

    def listing(self, ticks: Ticks) -> tuple[Self, Ints]:
        """The number of each of these sets. New ones are numbered in the order of their bytes."""
        known, wanted = _keys(self.sets), _keys(ticks)
        distinct, first, places = np.unique(wanted, return_index=True, return_inverse=True)
        numbers = np.full(len(distinct), UNKNOWN, np.int32)
        if len(distinct):
            nearest = distinct.searchsorted(known).clip(max=len(distinct) - 1)
            matches = np.flatnonzero(distinct[nearest] == known)
            numbers[nearest[matches]] = matches
        if not (is_new := numbers == UNKNOWN).any():
            return self, numbers[places]
        numbers[is_new] = len(known) + np.arange(is_new.sum())
        sets = np.concatenate([self.sets, ticks[first[is_new]]])
        return type(self)(self.classes, sets), numbers[places]

    def answers_of(self, sets: Sequence[Sequence[int]]) -> tuple[Self, Ints]:
        return self.listing(ticked(listed(sets, self.classes)))

    def adopt(self, other: Self, answers: Ints) -> tuple[Self, Ints]:
        if other is self:
            return self, answers
        is_used = np.zeros(len(other._table), np.bool_)
        is_used[answers] = True
        used = np.flatnonzero(is_used[:-1])
        numbers = np.full(len(is_used), UNKNOWN, np.int32)
        task, numbers[used] = self.listing(other.sets[used])
        return task, numbers[answers]

    def after(self, classes: int, relabel: Sequence[int] | None) -> tuple[Self, list[int] | None]:
        """A row has a merged label if it had any of its parts, and lacks it if it lacked all."""
        if relabel is None:
            if classes == self.classes:
                return self, None
            wider = blank(len(self.sets), classes)
            wider[:, :, : self.sets.shape[2]] = self.sets
            return type(self)(classes, wider), None
        merged, firsts = np.unique(relabel, return_index=True)
        others, blocks = np.setdiff1d(range(len(relabel)), firsts), [blank(0, classes)]
        for block in self._blocks(len(self.sets)):
            had, lacked = unpacked(self.sets[block], len(relabel))
            has, is_settled = np.zeros((2, len(had), classes), np.bool_)
            has[:, merged], is_settled[:, merged] = had[:, firsts], (had ^ lacked)[:, firsts]
            for old in others:
                has[:, relabel[old]] |= had[:, old]
                is_settled[:, relabel[old]] &= had[:, old] ^ lacked[:, old]
            blocks.append(ticked(has, has ^ is_settled))
        task, numbers = type(self)(classes).listing(np.concatenate(blocks))
        return task, numbers.tolist()

    def labels_of(self, answer: int) -> list[int]:
        return np.flatnonzero(unpacked(self._table[answer], self.classes)[0]).tolist()

    def unsaid(self, answer: int) -> list[int]:
        """The labels that a set leaves unsaid, wholly or in a merged part."""
        yes, no = unpacked(self._table[answer], self.classes)
        return np.flatnonzero(yes == no).tolist()

    def has(self, answers: Ints, label: int) -> Bools:
        return np.asarray(self._table[answers, 0, label // 8] & (1 << label % 8) != 0)

    def members(self, answers: Ints) -> Bools:
        return unpacked(self._table[answers], self.classes)[0]

    def totals(self, answers: Ints, weights: Floats | None = None) -> Array:
        of_sets = np.bincount(answers - UNKNOWN, weights, 1)[1:]
        used, totals = np.flatnonzero(of_sets), np.zeros(self.classes, of_sets.dtype)
        for block in self._blocks(len(used)):
            sets, labels = np.nonzero(self.members(used[block]))
            np.add.at(totals, labels, of_sets[used[block]][sets])
        return totals

    def written(self, answer: int, names: Sequence[str]) -> list[str]:
        return [names[label] for label in self.labels_of(answer)]

    def is_whole(self, answers: Ints) -> Bools:
        are_many = answers.size > len(self._table)
        ticks = self._table if are_many else self._table[answers]
        is_said = ((ticks[..., 0, :] ^ ticks[..., 1, :]) == self._every_label).all(axis=-1)
        return np.asarray((is_said[answers] if are_many else is_said) & (answers != UNKNOWN))

    def _blocks(self, sets: int) -> Iterable[slice]:
        return spans(sets, max(_BLOCK_CELLS // (self.classes + 1), 1))

    @cached_property
    def _every_label(self) -> Array:
        return np.asarray(ticked(np.ones((1, self.classes), np.bool_))[0, 0])


def _keys(ticks: Ticks) -> Array:
    """Each set as one value that can be sorted."""
    width = 2 * ticks.shape[2]
    return np.ascontiguousarray(ticks).reshape(len(ticks), width).view(f"S{width}")[:, 0]
