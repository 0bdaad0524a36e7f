"""The rows that an audit drew, in the order drawn, and how each of them counts."""

from array import array

import numpy as np

from app.arrays import Ints
from app.learners.audit.frozen import Frozen
from app.learners.events import Answered, Disputed, Event, Reopened, Skipped
from app.learners.ledger import Ledger

HEAVIEST = 255

# A draw is open until it is answered, and then it counts as agreed or as wrong.
OPEN = 0
AGREED = 1  # The answer was given blind, is not disputed, and equals the frozen label.
WRONG = 2  # Every other outcome counts as wrong, and that includes a skip.


class Sample:
    def __init__(self, frozen: Frozen, ledger: Ledger, seed: int) -> None:
        self._frozen, self._ledger, self._seed = frozen, ledger, seed
        self.places: dict[int, int] = {}  # Each drawn row's position in the order of the draws.
        self._weights = array("q")
        self._marks = array("b")
        self._agreed: set[int] = set()
        self._lost: set[int] = set()  # These rows count as wrong, whatever is answered later.

    def __len__(self) -> int:
        return len(self.places)

    @property
    def weights(self) -> Ints:
        return np.array(self._weights)

    @property
    def marks(self) -> Ints:
        return np.array(self._marks)

    def next_row(self) -> int:
        """Draw one of the remaining rows in proportion to its weight. At least one must remain."""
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
        """Update how a draw counts, for an event that the ledger has already applied."""
        if not isinstance(event, Answered | Skipped | Reopened | Disputed):
            return
        row = event.row
        if row not in self.places:
            return
        if isinstance(event, Answered):
            agrees = row in self._ledger.answers and not self._frozen.loses(row, event.label)
            # Someone who can see the machine's guess may confirm an agreement that was given blind.
            # Any other label from them makes the draw count as wrong.
            if event.picked and not (agrees and row in self._agreed):
                self._lost.add(row)
            (self._agreed.add if agrees else self._agreed.discard)(row)
        self._marks[self.places[row]] = self._mark(row)

    def seal(self) -> None:
        """Make the wrong draws final, so that a second look at them cannot improve the result."""
        self._lost |= {row for row, at in self.places.items() if self._marks[at] == WRONG}

    def unbroken(self) -> int:
        """Count the draws before the first open one.

        Only these may be used. Easy rows are answered first, so the later answers are a biased
        sample.
        """
        marks = self._marks.tobytes()
        return marks.index(OPEN) if OPEN in marks else len(marks)

    def corrected(self) -> int:
        """Count the wrong labels that the audit's answers have corrected."""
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
