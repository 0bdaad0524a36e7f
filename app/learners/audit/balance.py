"""Bound how many of the export's rows have a loss, within one part of a claim."""

from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints
from app.learners.audit.bounds import Bets, Game, fixed_upper
from app.learners.audit.standing import Basis, Standing
from app.learners.claims.part import Part

# An audit gives up when the logarithm of its wealth (see `Bets`) falls below a line. The line
# starts at HOPELESS, and rises by IMPATIENCE over the expected number of draws.
HOPELESS, IMPATIENCE = -3.0, 0.6
# An audit counts on correcting at most this share of the wrong labels that the target allows.
# Beyond that, rows are better chosen by the strategy than at random.
MOST_CORRECTED = 0.5


class PartTerms(NamedTuple):
    """These are fixed before the first draw."""

    share: float  # of the audit's δ
    stakes: list[float]  # Without any, the audit has a fixed size and equal weights.
    # If set, all that is tested is that at most so many of the rows to draw from have a loss.
    limit: int | None = None


class Account:
    """What stays the same of a part while its audit goes on."""

    def __init__(
        self, part: Part, terms: PartTerms, delta: float, labels: Ints, tiers: Ints, weights: Ints
    ) -> None:
        self.part, self.terms, self.labels, self.tiers = part, terms, labels, tiers
        self.frozen = part.population(labels, tiers)
        self.rows, self.weights = int(np.count_nonzero(self.frozen)), weights
        self.bets = Bets.over(weights * self.frozen, terms.stakes, terms.share * delta)
        # The results on the draws as they last stood: games by what each supposes, and the bound.
        self.draws, self.games, self.upper = b"", dict[int, Game](), list[int]()


class Balance:
    """A part's account at one moment.

    Of the draws, only those in the part count. Each is a draw from the part's remaining rows in
    proportion to their weights, so one sample serves all the parts.
    """

    def __init__(self, account: Account, now: Standing) -> None:
        part, self._account = account.part, account
        inside = _in_turn(account.frozen, now)
        self._weights = account.weights[now.drawn[inside]].astype(np.int64)
        may_lose = ((now.possible == UNKNOWN) | part.loses(now.possible)).any(axis=1)
        self.wrong = (now.wrong & may_lose)[inside]
        was_in = account.frozen[now.listed]
        is_in = part.population(now.final, account.tiers[now.listed])
        trusted = is_in & (now.basis == Basis.ON_TRUST)
        # No draw speaks for a row that has come into the part since the freeze.
        assumed = is_in & ~trusted & ((now.basis == Basis.ASSUMED_WRONG) | ~was_in)
        self.rows = account.rows + int(is_in.sum()) - int(was_in.sum())
        self.on_trust, self.assumed = int(trusted.sum()), int(assumed.sum())
        self.corrected = int(np.sum(now.corrected & was_in & part.loses(now.final)))

    @property
    def bound(self) -> int:
        """At most so many of the part's rows in the export have a loss."""
        return min(max(self.upper - self.corrected, 0) + self.assumed, self.rows - self.on_trust)

    @cached_property
    def upper(self) -> int:
        """The bound at the freeze, among the rows that could be drawn."""
        account, bets, limit = self._synced(), self._account.bets, self._account.terms.limit
        if limit is not None:
            return limit if self._rules_out(limit + 1) else max(bets.population, limit + 1)
        if not account.upper:
            found = len(self.wrong), int(self.wrong.sum())
            account.upper.append(
                bets.upper(self._weights, self.wrong)
                if bets.stakes
                else fixed_upper(bets.population, *found, bets.delta)
            )
        return account.upper[0]

    @property
    def holds_limit(self) -> bool:
        limit = self._account.terms.limit
        return limit is not None and self.upper <= limit

    def shows(self, most: int) -> bool:
        """Whether the bound is at most this. That takes one game, where the bound takes many."""
        return self.rows - self.on_trust <= most or self._rules_out(self._too_many(most))

    def is_hopeless(self, most: int, progress: float) -> bool:
        """Whether to give up on showing that bound, after this share of the expected draws."""
        foreseen = self.corrected * max(1 / progress, 1) if progress else self.corrected
        credit = int(min(foreseen, MOST_CORRECTED * most))
        too_many = self._too_many(most)
        supposed = too_many - self.corrected + credit
        if (limit := self._account.terms.limit) is not None:
            too_many = supposed = limit + 1
        elif self.shows(most):
            return False
        if np.count_nonzero(self.wrong) >= too_many:
            return True
        return self._game(supposed).log_wealth < HOPELESS + IMPATIENCE * progress

    def _too_many(self, most: int) -> int:
        """Return the fewest wrong rows, among those that can be drawn, that break this bound."""
        return 0 if self.assumed > most else most + 1 - self.assumed + self.corrected

    def _rules_out(self, supposed: int) -> bool:
        return self._game(supposed).won_after <= len(self.wrong)

    def _game(self, supposed: int) -> Game:
        games = self._synced().games
        if supposed not in games:
            games[supposed] = self._account.bets.play(supposed, self._weights, self.wrong)
        return games[supposed]

    def _synced(self) -> Account:
        account = self._account
        if account.draws != (draws := self.wrong.tobytes()):
            account.draws, account.games, account.upper = draws, {}, []
        return account


def _in_turn(rows: Bools, now: Standing) -> Ints:
    """The places of the draws among these rows, in their order, up to the first that is missing."""
    if now.order is None:
        return np.flatnonzero(rows[now.drawn])
    places = {row: place for place, row in enumerate(now.drawn.tolist())}
    known = takewhile(places.__contains__, now.order[rows[now.order]].tolist())
    return np.array([places[row] for row in known], np.int64)
