"""What people have said about each row so far."""

from dataclasses import replace

import numpy as np

from app.arrays import UNKNOWN, Array, Bools, Ints
from app.learners.events import (
    Answered,
    Asked,
    BulkLabeled,
    Configured,
    Disputed,
    Event,
    Imported,
    Reopened,
    Skipped,
)


class Ledger:
    """The standing labels and open queries. Strategies read it; only events change it."""

    def __init__(self) -> None:
        self.rows = 0
        self.classes = 0
        self._preparation = 0
        # Standing individual answers by row, oldest first. A correction keeps its place.
        self.answers: dict[int, int] = {}
        # Why each row was last asked, oldest first. An answer without an entry was hand-picked.
        self.draws: dict[int, Asked] = {}
        self.open: set[int] = set()
        self.skipped: set[int] = set()
        # Answered rows on which annotators disagree, until an admin settles it.
        self.disputed: set[int] = set()
        # The rows that two annotators answered, and whether they ever disagreed.
        self.compared: dict[int, bool] = {}
        self.imported: Ints = np.empty(0, np.int32)
        self.bulk: Ints = np.empty(0, np.int32)
        # Each row's best label from people: an answer, else a bulk label, else an imported one.
        self.known: Ints = np.empty(0, np.int32)
        # The rows that a strategy may ask: never asked, and without a known label.
        self.available: Bools = np.empty(0, np.bool_)

    def apply(self, event: Event) -> None:
        match event:
            case Configured():
                self._configure(event)
            case Imported(rows, labels):
                self.imported[rows] = labels
                self._refresh_all()
            case BulkLabeled(rows, label):
                self.bulk[rows] = label
                self._refresh_all()
            case Asked(row):
                self.draws.pop(row, None)
                self.draws[row] = event
                self.available[row] = False
                self._reopen(row)
            case Answered(row, label):
                self._answer(row, label)
            case Skipped(row) if row in self.open:
                self.open.remove(row)
                self.skipped.add(row)
            case Reopened(row):
                self._reopen(row)
            case Disputed(row, True) if row in self.answers:
                self.disputed.add(row)
                self.compared[row] = True
            case Disputed(row, False):
                self.compared.setdefault(row, False)
                self.disputed.discard(row)

    @property
    def unconfirmed(self) -> int:
        """How many rows lack an undisputed answer. No other row's label can be wrong."""
        return self.rows - len(self.answers) + len(self.disputed)

    @property
    def unasked(self) -> int:
        """How many rows were neither asked nor answered, whatever labels they were given."""
        return self.rows - len(self.answers) - len(self.open) - len(self.skipped)

    def given(self) -> Ints:
        """Per row, the label that people gave it without an answer: in bulk, else in the file."""
        return np.where(self.bulk == UNKNOWN, self.imported, self.bulk)

    def _reopen(self, row: int) -> None:
        self.skipped.discard(row)
        if row in self.draws and row not in self.answers:
            self.open.add(row)

    def _answer(self, row: int, label: int) -> None:
        if label == UNKNOWN:
            self.answers.pop(row, None)
            self.disputed.discard(row)
            self._reopen(row)
            label = int(self.imported[row] if self.bulk[row] == UNKNOWN else self.bulk[row])
        else:
            self.answers[row] = label
            self.open.discard(row)
            self.skipped.discard(row)
        self.known[row] = label
        self.available[row] = label == UNKNOWN and row not in self.draws

    def _configure(self, event: Configured) -> None:
        added = np.full(event.rows - self.rows, UNKNOWN, np.int32)
        self.imported = np.concatenate([self.imported, added])
        self.bulk = np.concatenate([self.bulk, added])
        if event.relabel is not None:
            self._relabel(event.relabel)
        if event.preparation != self._preparation:
            # The tree is another one, and a draw from the old rows is not uniform over the new.
            same_rows = len(added) == 0
            self.draws = {
                row: replace(draw, cluster=None, uniform=draw.uniform and same_rows)
                for row, draw in self.draws.items()
            }
        self.rows, self.classes, self._preparation = event.rows, event.classes, event.preparation
        self._refresh_all()

    def _relabel(self, new: list[int]) -> None:
        self.imported, self.bulk = relabeled(self.imported, new), relabeled(self.bulk, new)
        self.answers = {row: new[label] for row, label in self.answers.items()}
        self.draws = {
            row: draw if draw.prediction is None else replace(draw, prediction=new[draw.prediction])
            for row, draw in self.draws.items()
        }

    def _refresh_all(self) -> None:
        self.known = self.given()
        self.known[list(self.answers)] = list(self.answers.values())
        self.available = self.known == UNKNOWN
        self.available[list(self.draws)] = False


def relabeled(labels: Ints, new: list[int]) -> Array:
    """`labels` after a merge. UNKNOWN, being -1, picks the last entry and so stays itself."""
    return np.array([*new, UNKNOWN], np.int32)[labels]
