"""Whether the draws of a later audit speak against an earlier certificate."""

import numpy as np

from app.learners.audit.audit import Audit
from app.learners.audit.bounds import fixed_upper
from app.learners.audit.sample import OPEN
from app.learners.knowledge import Source
from app.learners.ledger import Ledger

# A true certificate is contradicted with about this chance at most, and never by fewer rows.
CHANCE, LEAST_ROWS = 0.05, 3


def contradicts(later: Audit, earlier: Audit, ledger: Ledger) -> bool:
    """Compare the answers of an audit that has just ended with the labels that were certified.

    Draws are weighted back to the population, at the effective size of the sample.
    """
    certificate = earlier.certificate()
    rows = [
        row
        for row in later.sample.places
        if later.sample.mark_of(row) != OPEN and row in ledger.answers
        if row not in ledger.disputed
    ]
    if certificate is None or earlier.reason is not None or not rows:
        return False
    by_people = later.frozen.at_first.sources[rows] == Source.HUMAN
    certified = np.where(by_people, later.frozen.labels[rows], earlier.frozen.labels[rows])
    pairs = zip(certified.tolist(), rows, strict=True)
    wrong = np.array([not ledger.task.agree(label, ledger.answers[row]) for label, row in pairs])
    if (tiers := earlier.start.tiers) is not None:
        wrong &= tiers[rows] <= (certificate.tier or 0)
    stands_for = 1 / later.frozen.weights[rows]
    size = round(stands_for.sum() ** 2 / (stands_for**2).sum())
    right = round(size * (1 - np.average(wrong, weights=stands_for)))
    least_wrong = later.population - fixed_upper(later.population, size, right, CHANCE)
    return bool(wrong.sum() >= LEAST_ROWS and least_wrong > certificate.wrong_at_most)
