"""Which of all that is known of a row stands, and the one state that a row is in."""

import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.learners.events import Asked, Configured, OpinionsChanged, Skipped
from app.learners.knowledge import Opinion, RowState, Source, standing_labels, verdict_of
from app.learners.ledger import Ledger
from app.learners.tasks.single_label import SingleLabel

SKIP = Opinion(9, UNKNOWN)


@pytest.mark.parametrize(
    ("opinions", "answer", "disputed"),
    [
        ([], UNKNOWN, False),
        ([SKIP], UNKNOWN, False),
        ([SKIP, Opinion(1, 2)], 2, False),
        ([Opinion(1, 2), Opinion(2, 2)], 2, False),
        ([Opinion(1, 2), Opinion(2, 0), Opinion(3, 0)], 2, True),
        ([Opinion(1, 2), Opinion(2, 0), Opinion(3, 1, ruling=True)], 1, False),
    ],
)
def test_a_ruling_stands_or_else_the_first_answer(opinions, answer, disputed):
    verdict = verdict_of(opinions, SingleLabel())
    assert (verdict.answer, verdict.disputed) == (answer, disputed)


def test_an_answer_stands_above_a_bulk_label_and_that_above_an_imported_one():
    labels, sources = standing_labels(
        {
            Source.HUMAN: np.array([0, -1, -1, -1]),
            Source.IMPORTED: np.array([2, 2, 2, -1]),
            Source.BULK: np.array([1, 1, -1, -1]),
        }
    )
    assert labels.tolist() == [0, 1, 2, UNKNOWN]
    assert sources.tolist() == [Source.HUMAN, Source.BULK, Source.IMPORTED, Source.PROPAGATED]


@pytest.mark.parametrize("given_up", [False, True])
def test_a_row_has_one_state_whether_or_not_the_learner_still_waits_for_it(given_up):
    ledger = Ledger()
    ledger.apply(Configured(rows=2, classes=2, seed=0, strategy="random"))
    states = [ledger.state_of(0)]

    def hear(*opinions):
        ledger.apply(OpinionsChanged(0, opinions))
        for event in ledger.consequences(0):
            ledger.apply(event)
        states.append(ledger.state_of(0))

    ledger.apply(Asked(0, "audit"))
    hear()
    if given_up:
        ledger.apply(Skipped(0))
    hear(SKIP)
    assert (ledger.rows_in(RowState.SKIPPED), ledger.rows_in(RowState.OPEN)) == ({0}, set())
    hear(SKIP, Opinion(1, 0))
    hear(SKIP, Opinion(1, 0), Opinion(2, 1))
    hear(SKIP, Opinion(1, 0), Opinion(2, 1), Opinion(3, 1, ruling=True))
    hear()

    expected = ["unasked", "open", "skipped", "answered", "disputed", "answered", "open"]
    assert [state.value for state in states] == expected
