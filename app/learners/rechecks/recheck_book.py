"""Which rows were put to people again, and which of those still wait for an answer."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from app.arrays import UNKNOWN
from app.learners.events import Rechecked
from app.learners.knowledge import Opinion


class RecheckBook:
    """A part of the ledger. Only a row's latest recheck can be open."""

    def __init__(self) -> None:
        self.of_row: dict[int, list[Rechecked]] = {}
        self.open: set[int] = set()
        # These two hold a row and the number of a recheck. One that was answered has taken its
        # part of the budget, even if the answer is undone.
        self.answered: set[tuple[int, int]] = set()
        self.given_up: set[tuple[int, int]] = set()
        self.hidden: set[int] = set()  # The rows that a decoy goes with.
        self._replies: Counter[int] = Counter()  # How many times each person has replied.
        self._replied_at: dict[tuple[int, int], int] = {}  # That count, by row and person.

    def latest(self, row: int) -> int:
        """The number of the row's last recheck, or 0."""
        return len(self.of_row.get(row, ()))

    def is_open(self, row: int, number: int) -> bool:
        return row in self.open and number == self.latest(row)

    @property
    def reserved(self) -> int:
        """How many open rechecks have yet to take their part of the budget."""
        return sum((row, self.latest(row)) not in self.answered for row in self.open)

    def rows_since(self, row: int, person: int) -> int | None:
        """How many rows this person has dealt with since this one, or None if they never saw it."""
        at = self._replied_at.get((row, person))
        return None if at is None else self._replies[person] - at

    def ask(self, event: Rechecked) -> None:
        self.of_row.setdefault(event.row, []).append(event)
        self.open.add(event.row)
        if event.hides is not None:
            self.hidden.add(event.hides)

    def give_up(self, row: int) -> None:
        if row in self.open:
            self.open.remove(row)
            self.given_up.add((row, self.latest(row)))

    def close(self, row: int) -> None:
        """Never wait for the row's last recheck again, even if its answer no longer stands."""
        self.open.discard(row)
        if latest := self.latest(row):
            self.given_up.add((row, latest))

    def hear(self, row: int, before: Sequence[Opinion], now: Sequence[Opinion]) -> None:
        known = {(opinion.person, opinion.recheck) for opinion in before}
        for opinion in now:
            if (opinion.person, opinion.recheck) not in known and not opinion.ruling:
                self._replies[opinion.person] += 1
                self._replied_at[row, opinion.person] = self._replies[opinion.person]
        if not (latest := self.latest(row)):
            return
        answers = [opinion for opinion in now if opinion.answer != UNKNOWN]
        # A ruling frees a recheck's part of the budget, so a later answer takes none.
        counted = takewhile(lambda opinion: not opinion.ruling, answers)
        self.answered |= {(row, opinion.recheck) for opinion in counted if opinion.recheck}
        is_met = any(opinion.ruling or opinion.recheck == latest for opinion in answers)
        (self.open.discard if is_met or (row, latest) in self.given_up else self.open.add)(row)

    def forget_rows_from(self, first: int) -> None:
        """Follow the undoing of an append, on whose rows nobody has an opinion."""
        self.of_row = {row: asked for row, asked in self.of_row.items() if row < first}
        self.open.intersection_update(self.of_row)
        self.answered = {pair for pair in self.answered if pair[0] < first}
        self.given_up = {pair for pair in self.given_up if pair[0] < first}
