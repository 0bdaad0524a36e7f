import numpy as np

from app.learners.events import Configured, Imported
from app.learners.labeling import Guesses
from app.learners.loop import Loop
from app.learners.teaching_rows import teaching_rows
from tests.learners.project import two_groups
from tests.learners.strategies.pools import bare


def snapshot(geometry, rows=(), labels=()):
    config = Configured(rows=geometry.rows, classes=2, seed=0, strategy="random")
    known = Imported(np.array(rows, np.int32), np.array(labels, np.int32))
    return Loop(geometry, [config, known], estimates=False).snapshot()


def test_the_first_rows_are_the_middles_of_the_clusters_that_have_no_label_yet():
    geometry = bare(np.add.outer(100 * np.arange(16), [0, 4, 5, 7]).ravel())
    sent = np.arange(64) == 7
    rows = teaching_rows(snapshot(geometry, [0], [0]), sent, 14)
    assert sorted(rows) == list(range(9, 64, 4))


def test_no_row_is_chosen_twice_and_none_that_people_have_labeled():
    pool, sent = snapshot(two_groups(400), range(20), [0, 1] * 10), np.arange(400) >= 340
    assert sorted(teaching_rows(pool, sent, 1_000)) == list(range(20, 340))


def test_half_of_the_later_rows_are_among_those_that_the_stack_is_least_sure_of(monkeypatch):
    class SurerOfLaterRows:
        def guesses(self, _geometry, rows):
            return Guesses(np.zeros_like(rows), rows / 1024)

    monkeypatch.setattr("app.learners.teaching_rows.stack_of", lambda pool: SurerOfLaterRows())
    rows = teaching_rows(snapshot(bare(np.arange(1024))), np.arange(1024) >= 960, 20)
    assert rows[:10] == list(range(0, 40, 4))
    assert min(rows[10:]) >= 64
