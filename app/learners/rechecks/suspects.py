"""Each answer's chance of being a slip, judged by what the other answers say of its row."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.events import Rechecked
from app.learners.history import History
from app.learners.rechecks.slips import LEAST_CHECKS, USUAL_ANSWERS, rejection_rate
from app.learners.scoring import score_rows

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel

RATES = np.geomspace(0.001, 0.45, 60)
RATE_SPREAD = 0.8  # How far the fitted rate may be from the true one, as a deviation of its log.
# A slip that is put right teaches about as much as two new rows that the model had wrong. So a
# recheck is worth more than a new row from about this chance of a slip.
WORTH_A_RECHECK = 0.2
MOST_AT_ONCE = 20
# Answers that nobody checks lower the assumed rate of slips, until none seems worth a recheck. So
# if none of this many was asked again, a few are chosen by the rate that holds without evidence.
UNCHECKED_ANSWERS = 100
# Slips flatten the calibration, which is fitted to the answers. The true labels follow the scores
# at least this closely.
LEAST_SLOPE = 4.5
# An imported label that agrees with an answer divides the odds of a slip by this.
AGREEING_FILE = 10


class Suspects:
    def __init__(self, history: History) -> None:
        """Copy what is needed of the history. The methods may then run in any thread."""
        ledger, book = history.ledger, history.ledger.rechecks
        self._task, self._classes = ledger.task, ledger.classes
        self._answered = list(ledger.answers)
        self._tied, self._skipped = list(ledger.disputed), list(ledger.skipped)
        self.exempt = list(ledger.ruled)
        self._lone = {
            row: ledger.answers[row]
            for row, checks in history.slips.checks.items()
            if len(checks) == 1 and row in ledger.answers and row not in ledger.ruled
        }
        self._as_imported = [ledger.imported[row] == label for row, label in self._lone.items()]
        self._asked_again = set(book.of_row)
        doubts = [
            (asked[0].odds, checks[0].wrong)
            for row, asked in book.of_row.items()
            if asked[0].odds and len(checks := history.slips.checks.get(row, [])) > 1
        ]
        self.rate = history.slips.likely_rate()
        # The scores are often surer or less sure than they should be. So odds are turned into
        # chances with the rate that fits the earlier doubts, which need not be the true one.
        self._fitted_rate = _fitted_rate(self.rate, np.array(doubts).reshape(-1, 2))
        self._odds = np.full(len(self._lone), self.rate / self._fitted_rate)
        doubted = ledger.doubted()
        self._odds[[row in doubted for row in self._lone]] = [
            book.of_row[row][-1].odds for row in self._lone if row in doubted
        ]

    def judge(self, model: "Model | SetModel | None", pool: Geometry) -> None:
        """Weigh each answer that nobody has confirmed against its row's leave-one-out scores."""
        if model is None or not self._lone:
            return
        rows, answers = np.array(list(self._lone.items())).T
        is_learned = np.isin(rows, model.rows)
        if self._task.is_multi:
            slip_odds = cast("SetModel", model).slip_odds
            odds = pool.runner.run(partial(slip_odds, pool, rows, self._task.members(answers)))
        else:
            model = cast("Model", model)
            slope = max(model.calibration.slope, LEAST_SLOPE)
            calibration = replace(model.calibration, slope=slope)
            chances = calibration.probabilities(score_rows(pool, model.left_out_scores, rows))
            is_answer = model.classes == answers[:, None]
            right = (chances * is_answer).sum(axis=1).clip(1e-4, 1 - 1e-4)
            odds = (1 - right) / (right * (self._classes - 1))
            is_learned &= is_answer.any(axis=1)
        odds[self._as_imported] /= AGREEING_FILE
        # An answer that the model did not learn from keeps the odds for which it was doubted.
        np.copyto(self._odds, odds, where=is_learned)

    @property
    def expected_slips(self) -> float:
        """How many of the standing answers are likely to be wrong."""
        return float(self._chances().sum()) + len(self._tied) / 2

    def rechecks(self, most: int | None, regardless: bool = False) -> list[Rechecked]:
        """The likeliest slips: those worth more than a new row, or any if `regardless`."""
        rows, chances, at_once = list(self._lone), self._chances(), MOST_AT_ONCE
        if not self._asked_again and len(rows) >= UNCHECKED_ANSWERS and not regardless:
            chances, at_once = _chance(1 / USUAL_ANSWERS, self._odds), LEAST_CHECKS
        least = rejection_rate(self.rate) if regardless else WORTH_A_RECHECK
        ranked: Ints = np.argsort(-chances, kind="stable")
        chosen = [at for at in ranked[chances[ranked] > least] if rows[at] not in self._asked_again]
        return [
            Rechecked(rows[at], "doubt", float(self._odds[at])) for at in chosen[:at_once][:most]
        ]

    def wrong(self, risks: Floats) -> Floats:
        """Each row's chance of a wrong label, given the unanswered rows' risks."""
        wrong = risks.astype(np.float64)
        wrong[self._answered] = rejection_rate(self.rate) / (self._classes - 1 or 1)
        wrong[list(self._lone)], wrong[self._tied] = self._chances(), 0.5
        return wrong

    def rejections(self, risks: Floats) -> Floats:
        """Each row's chance that a verdict rejects its label."""
        wrong = self.wrong(risks)
        wrong[self._skipped] = 1
        return wrong + (1 - wrong) * rejection_rate(self.rate)

    def _chances(self) -> Floats:
        return _chance(self._fitted_rate, self._odds)


def _chance(rate: float | Floats, odds: Floats) -> Floats:
    return np.asarray(rate * odds / (rate * odds + 1 - rate))


def _fitted_rate(rate: float, doubts: Floats) -> float:
    """The posterior mean, given each earlier doubt's odds and whether its answer was a slip."""
    odds, slipped = doubts.T
    chances = _chance(RATES[:, None], odds)
    fit = np.log(chances) @ slipped + np.log1p(-chances) @ (1 - slipped)
    fit -= np.square(np.log(RATES / rate) / RATE_SPREAD) / 2
    return float(np.exp(np.average(np.log(RATES), weights=np.exp(fit - fit.max()))))
