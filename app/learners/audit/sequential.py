"""When a sequential audit has passed, and when it should give up."""

import numpy as np

from app.learners.audit.bounds import Bets, Game
from app.learners.audit.frozen import Frozen
from app.learners.audit.sample import WRONG, Sample
from app.learners.events import AuditStarted
from app.learners.ledger import Ledger

# An audit gives up when the logarithm of its wealth (see `Bets`) falls below a line. The line
# starts at HOPELESS, and rises by IMPATIENCE over the expected number of draws.
HOPELESS, IMPATIENCE = -3.0, 0.6
# An audit counts on correcting at most this share of the wrong labels that the target allows.
# Beyond that, rows are better chosen by the strategy than at random.
MOST_CORRECTED = 0.5


class SequentialTest:
    def __init__(
        self, start: AuditStarted, frozen: Frozen, sample: Sample, ledger: Ledger, allowed: int
    ) -> None:
        """`allowed` is the target, in rows."""
        self._start, self._frozen, self._sample, self._ledger = start, frozen, sample, ledger
        self._allowed = allowed
        self.bets = Bets.over(frozen.weights, start.stakes, start.delta)
        # The games that were played on the draws as they stand, by the number that each supposes.
        self._wrong = b""
        self._games: dict[int, Game] = {}

    def passes(self, hopeful: bool) -> bool:
        """Whether the target is shown to hold. If `hopeful`, every open row is taken to agree."""
        if not hopeful and self._ledger.unconfirmed == self._ledger.rows:
            return False  # A certificate is stale while no answer stands.
        hoped = len(self._ledger.open) if hopeful and not self._frozen.fallible else 0
        if self._frozen.unconfirmed() - hoped <= self._allowed:
            return True
        counted = len(self._sample) if hopeful else self._sample.unbroken()
        return self._game(self._too_many(counted, hopeful)).won_after <= counted

    def is_hopeless(self) -> bool:
        drawn, expected = len(self._sample), self._start.expected or 0
        corrected = len(self._sample.corrected())
        foreseen = corrected * max(expected / max(drawn, 1), 1)
        credit = int(min(foreseen, MOST_CORRECTED * self._allowed))
        too_many = self._too_many(drawn, hopeful=True)
        if np.count_nonzero(self._sample.marks == WRONG) >= too_many:
            return True
        line = HOPELESS + IMPATIENCE * drawn / (expected or np.inf)
        is_behind = self._game(too_many - corrected + credit).log_wealth < line
        # Open rows may be all that is missing, however late it is.
        return is_behind and not self.passes(hopeful=True)

    def _too_many(self, counted: int, hopeful: bool) -> int:
        """Return the fewest wrong rows, among those that can be drawn, that break the target."""
        unaudited = self._frozen.unaudited(self._sample.rejected(counted, hopeful), hopeful)
        if unaudited > self._allowed:
            return 0
        return self._allowed + 1 - unaudited + len(self._sample.corrected())

    def _game(self, supposed: int) -> Game:
        """Play the betting test on all draws so far, counting open rows as agreeing."""
        wrong = self._sample.marks == WRONG
        if wrong.tobytes() != self._wrong:
            self._wrong, self._games = wrong.tobytes(), {}
        if supposed not in self._games:
            self._games[supposed] = self.bets.play(supposed, self._sample.weights, wrong)
        return self._games[supposed]
