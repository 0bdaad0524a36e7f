"""How often one person's answer differs from the verdict of several. These are estimates."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from app.arrays import UNKNOWN
from app.learners.knowledge import verdict_of
from app.learners.ledger import Ledger
from app.learners.wilson import wilson

LEAST_CHECKS = 5  # Fewer checked answers than this give no estimate.
REACH = 1.96  # The range is Wilson's interval at 95%.
USUAL_ANSWERS = 25  # Before any evidence, one of so many answers is taken to be a slip.
FOUND_WEIGHT = 40  # The share found wrong counts as much as so many fairly checked answers.


@dataclass(frozen=True)
class AnnotatorError:
    error: float
    low: float
    high: float


class Check(NamedTuple):
    """How one answer fared."""

    person: int
    # 1 if a ruling or a majority went against it. Answers that tie share the blame evenly.
    wrong: float
    # Whether it was going to be checked whatever it said. Only such answers are a fair sample.
    fair: bool


class Slips:
    """The running totals over all rows, for each person and, under None, for everyone."""

    def __init__(self) -> None:
        self.checks: dict[int, list[Check]] = {}
        self._totals: Counter[tuple[int | None, str]] = Counter()

    def update(self, row: int, ledger: Ledger, audited: Collection[int]) -> None:
        """`audited` are the numbers of the row's rechecks that began a verdict, or 0."""
        self._count(self.checks.pop(row, []), -1)
        if checks := _checks(row, ledger, audited):
            self.checks[row] = checks
            self._count(checks, 1)

    def fair_sample(self, person: int | None = None) -> tuple[float, int]:
        """How many of the fairly checked answers were wrong, and how many there are."""
        return self._totals[person, "fair and wrong"] / _WHOLE, self._totals[person, "fair"]

    @property
    def found(self) -> float:
        """How many answers were overruled, outvoted or contradicted."""
        return self._totals[None, "wrong"] / _WHOLE

    def likely_rate(self) -> float:
        """The rate to plan with, also before there is an estimate.

        The share of answers that were found wrong comes first, and the fair sample refines it.
        """
        wrong, checked = self.fair_sample()
        found = (self.found + 1) / (self._totals[None, "answers"] + USUAL_ANSWERS)
        return max(found, (wrong + FOUND_WEIGHT * found) / (checked + FOUND_WEIGHT))

    def error(self, person: int | None = None) -> AnnotatorError | None:
        """The error in the fair sample, or the share of all answers found wrong if that is more."""
        wrong, checked = self.fair_sample(person)
        found, answers = self._totals[person, "wrong"] / _WHOLE, self._totals[person, "answers"]
        if checked < LEAST_CHECKS:
            return None
        (low, high), (least, most) = wilson(wrong, checked, REACH), wilson(found, answers, REACH)
        error = max(wrong / checked, found / answers)
        return AnnotatorError(error, max(low, least), max(high, most))

    def _count(self, checks: list[Check], sign: int) -> None:
        for check in checks:
            wrong = round(check.wrong * _WHOLE)
            for who in (None, check.person):
                self._totals[who, "answers"] += sign
                self._totals[who, "wrong"] += sign * wrong
                self._totals[who, "fair"] += sign * check.fair
                self._totals[who, "fair and wrong"] += sign * check.fair * wrong


_WHOLE = 60  # Blame is counted in sixtieths, so that adding and removing it leaves no remainder.


def rejection_rate(error: float) -> float:
    """How often the verdict rejects a right label, if answers slip independently at this rate."""
    return error * (1 - (1 - error) ** 2)


def _checks(row: int, ledger: Ledger, audited: Collection[int]) -> list[Check]:
    opinions = ledger.opinions.get(row, ())
    answers = [said for said in opinions if said.answer != UNKNOWN and not said.ruling]
    verdict = verdict_of(opinions, ledger.task, by_majority=True)
    fair = set(audited)
    if sum(said.recheck == 0 for said in answers) > 1:
        fair.add(0)  # The row was in the overlap.
    if len(answers) > 1:
        rechecks = enumerate(ledger.rechecks.of_row.get(row, ()), start=1)
        fair |= {number for number, asked in rechecks if asked.purpose in ("doubt", "decoy")}
    agrees = [ledger.task.agree(verdict.answer, said.answer) for said in answers]
    shared = 1 - sum(agrees) / max(len(agrees), 1)
    return [
        Check(said.person, shared if verdict.disputed else float(not right), said.recheck in fair)
        for said, right in zip(answers, agrees, strict=True)
    ]
