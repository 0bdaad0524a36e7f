"""Work out which labels on a line are forced, when the label may change only a few times."""

from typing import Self

import numpy as np

from app.arrays import Bools, Ints


class Runs:
    """Some labeled cells, which a hypothesis must agree with.

    In order along the line, they form runs of equal labels. Each run after the first uses up one of
    the changes of label, or switches, that a hypothesis may make.
    """

    def __init__(self, cells: Ints, labels: Ints, switches: int) -> None:
        self.switches = switches
        self.cells, self.labels = np.divmod(np.unique(2 * cells + labels), 2)
        firsts = np.flatnonzero(np.diff(self.labels, prepend=-1))
        lasts = np.flatnonzero(np.diff(self.labels, append=-1))
        spare = switches + 1 - len(firsts)
        self.is_possible = bool(spare >= 0 and np.all(np.diff(self.cells)))
        if spare >= 2:
            # There are switches enough to set any other cell apart from its neighbors.
            starts, stops = self.cells, self.cells + 1
        else:
            starts, stops = self.cells[firsts], self.cells[lasts] + 1
        if spare == 0:
            starts[0], stops[-1] = 0, np.iinfo(stops.dtype).max
        # These are the stretches of cells whose label is forced, as start, stop, start, stop, and
        # so on.
        self._forced = np.column_stack([starts, stops]).ravel()

    @classmethod
    def none(cls, switches: int) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), switches)

    def plus(self, cell: int, label: int) -> Self:
        return type(self)(np.append(self.cells, cell), np.append(self.labels, label), self.switches)

    def leaves_open(self, cells: Ints) -> Bools:
        """Tell which cells can still get either label without breaking a constraint."""
        if not self.is_possible:
            return np.zeros(len(cells), np.bool_)
        outside: Bools = self._forced.searchsorted(cells, side="right") & 1 == 0
        return outside
