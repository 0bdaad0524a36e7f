"""The rows that an audit drew, in the order drawn, and how each of them counts."""

from array import array

import numpy as np

from app.arrays import Ints
from app.learners.audit.frozen import Frozen
from app.learners.events import Answered, Disputed, Event, Reopened, Skipped
from app.learners.ledger import Ledger

HEAVIEST = 255

# How a draw counts.
OPEN = 0
AGREED = 1  # a blind answer stands undisputed, and is the frozen label
WRONG = 2  # anything else


class Sample:
    def __init__(self, frozen: Frozen, ledger: Ledger, seed: int) -> None:
        self._frozen, self._ledger, self._seed = frozen, ledger, seed
        self.places: dict[int, int] = {}  # by row, in the order drawn
        self._weights = array("q")
        self._marks = array("b")
        self._agreed: set[int] = set()
        self._lost: set[int] = set()  # wrong for good, whatever is answered later

    def __len__(self) -> int:
        return len(self.places)

    @property
    def weights(self) -> Ints:
        return np.array(self._weights)

    @property
    def marks(self) -> Ints:
        return np.array(self._marks)

    def next_row(self) -> int:
        """Draw among the rows left in proportion to weight, by rejection. One must be left."""
        rng = np.random.default_rng([self._seed, len(self)])
        weights = self._frozen.weights
        while True:
            rows = rng.integers(len(weights), size=256)
            for row in rows[rng.integers(HEAVIEST, size=len(rows)) < weights[rows]].tolist():
                if row not in self.places:
                    return int(row)

    def add(self, row: int, forfeited: bool) -> None:
        self.places[row] = len(self)
        self._weights.append(int(self._frozen.weights[row]))
        self._marks.append(WRONG if forfeited else OPEN)
        if forfeited:
            self._lost.add(row)

    def apply(self, event: Event) -> None:
        """Follow an event that the ledger already shows."""
        if not isinstance(event, Answered | Skipped | Reopened | Disputed):
            return
        row = event.row
        if row not in self.places:
            return
        if isinstance(event, Answered):
            agrees = row in self._ledger.answers and not self._frozen.loses(row, event.label)
            # With the guess on show, one can repeat a blind agreement but never supply it.
            if event.picked and not (agrees and row in self._agreed):
                self._lost.add(row)
            (self._agreed.add if agrees else self._agreed.discard)(row)
        self._marks[self.places[row]] = self._mark(row)

    def seal(self) -> None:
        """Once the result is out, a second look at the wrong rows alone must not improve it."""
        self._lost |= {row for row, at in self.places.items() if self._marks[at] == WRONG}

    def unbroken(self) -> int:
        """The draws before the first open one. Only they count: easy rows come back first."""
        marks = self._marks.tobytes()
        return marks.index(OPEN) if OPEN in marks else len(marks)

    def corrected(self) -> int:
        """How many wrong labels the answers have replaced."""
        answers, disputed = self._ledger.answers, self._ledger.disputed
        return sum(
            row in answers and row not in disputed and self._frozen.loses(row, answers[row])
            for row in self.places.keys() - self._agreed
        )

    def _mark(self, row: int) -> int:
        if row in self._lost or row in self._ledger.disputed:
            return WRONG
        if row in self._ledger.open:
            return OPEN
        return AGREED if row in self._agreed else WRONG
