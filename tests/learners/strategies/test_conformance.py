"""What every strategy must do. A new entry of STRATEGIES is tested here without any change."""

import json
from functools import cache

import numpy as np
import pytest
from pydantic import ValidationError

from app.arrays import UNKNOWN
from app.geometry.prepare import geometry_of
from app.learners.events import Answered, Asked, BulkLabeled, Imported, Refitted, Reopened, Skipped
from app.learners.knowledge import Source
from app.learners.strategies import STRATEGIES, strategy_named
from app.learners.strategies.strategy import Pause
from tests.learners.strategies.pools import Pool
from tests.support.far_runner import far

CASES = [
    *((name, {}) for name in STRATEGIES),
    ("dh", {"select": "classifier", "batch": 3, "beta": 2}),
    ("dhm", {"hypothesis": "threshold"}),
    ("dhm", {"hypothesis": "interval"}),
    ("cal", {"hypothesis": "threshold"}),
    ("cal", {"hypothesis": "interval"}),
]
ROWS = 90


@cache
def line(rows):
    """Two groups on a line, which every strategy can take: even rows left, odd rows right."""
    values = np.random.default_rng(0).normal(size=rows) + 12 * (np.arange(rows) % 2)
    return geometry_of(values[:, None].astype(np.float32))


@pytest.fixture(params=CASES, ids=lambda case: "-".join([case[0], *map(str, case[1].values())]))
def start(request):
    def pool(rows=ROWS, truth=None, **settings):
        truth = np.arange(rows) % 2 if truth is None else truth
        return Pool(line(rows), truth, *request.param, **settings)

    pool.name, pool.options = request.param
    return pool


def test_it_labels_separate_groups_without_error_and_ends(start):
    pool = start()
    answered = pool.run()
    assert pool.pause is Pause.EXHAUSTED
    assert len(set(answered)) == len(answered)
    labeling = pool.export()
    assert labeling.labels.tolist() == pool.truth.tolist()
    assert set(np.flatnonzero(labeling.sources == Source.HUMAN)) == set(answered)
    assert {draw.strategy for draw in pool.ledger.draws.values()} == {start.name}


def test_labels_are_empty_only_while_nothing_is_known(start):
    pool = start()
    assert set(pool.export().labels) == {UNKNOWN}
    pool.apply(Answered(1, 1, picked=True))
    labeling = pool.export()
    assert set(labeling.labels) == {1}
    assert np.all((labeling.confidence >= 0) & (labeling.confidence <= 1))


def test_it_never_asks_a_row_that_is_open_skipped_or_labeled(start):
    imported = Imported(np.arange(10), np.arange(10) % 2)
    pool = start(before=[imported])
    pool.apply(BulkLabeled(np.arange(10, 20, 2), 0), Answered(11, 1, picked=True))
    pool.apply(Asked(13, "audit"))
    for row in pool.ask(3):
        pool.apply(Skipped(row))
    pool.ask(ROWS)
    assert pool.pause is Pause.OTHERS
    assert len(set(pool.asked)) == len(pool.asked)
    assert not set(pool.asked) & {*range(13), 14, 16, 18}


def test_it_takes_over_in_mid_project(start):
    pool = Pool(line(ROWS), np.arange(ROWS) % 2, "random")
    answered, held = pool.run(12), pool.ask(3)
    pool.configure(strategy=start.name, strategy_options=start.options)
    pool.answer(*held)
    assert not set(pool.run(25)) & {*answered, *held}
    assert pool.export().labels.tolist() == pool.truth.tolist()


@pytest.mark.parametrize("rows", [1, 2])
def test_a_tiny_pool_with_one_class_ends_with_every_row_labeled(start, rows):
    pool = start(rows, np.zeros(rows, int), classes=1)
    pool.run()
    assert pool.pause is Pause.EXHAUSTED
    assert pool.export().labels.tolist() == [0] * rows
    json.dumps(pool.describe(), allow_nan=False)


def test_it_goes_on_when_every_answer_is_the_same(start):
    pool = start(truth=np.ones(ROWS, int))
    pool.run(30)
    assert set(pool.export().labels) == {1}


def test_undoing_every_answer_leaves_no_label(start):
    pool = start()
    pool.apply(*(Answered(row, UNKNOWN) for row in pool.run(25)))
    pool.work()
    assert set(pool.export().labels) == {UNKNOWN}
    pool.answer(*list(pool.ledger.open))
    pool.run(10)
    assert pool.export().labels.tolist() == pool.truth.tolist()


def test_the_same_seed_asks_the_same_rows(start):
    assert start(seed=5).run(25) == start(seed=5).run(25)


def test_it_goes_the_same_way_if_its_slow_work_runs_on_other_machines(start):
    here = start()
    there = Pool(far(here.geometry), here.truth, start.name, start.options)
    assert there.run(14) == here.run(14)
    assert there.geometry.runner.sent >= sum(isinstance(event, Refitted) for event in there.log)
    assert np.array_equal(there.export().confidence, here.export().confidence)


def busy_project(start, seed):
    """Answers out of order, mistakes, undos, skips, audit rows, and refits that land late."""
    pool, rng, late = start(seed=seed), np.random.default_rng(seed), []
    for _ in range(60):
        turn = pool.loop.ask(2 - min(len(pool.ledger.open), 2))
        pool.log += turn.events
        any_row = int(rng.integers(ROWS))
        row = int(rng.choice([*sorted(pool.ledger.open)] or [any_row]))
        earlier = int(rng.choice([*pool.ledger.answers] or [any_row]))
        match rng.integers(14):
            case 0:
                pool.apply(Skipped(row))
            case 1:
                pool.apply(Reopened(min(pool.ledger.skipped, default=row)))
            case 2:
                pool.apply(Answered(earlier, UNKNOWN))
            case 3:
                pool.contradict(row)
                pool.log += pool.loop.ask(1).events
                pool.answer(row)
            case 4 if any_row not in pool.ledger.answers:
                pool.apply(Asked(any_row, "audit"))
                pool.answer(any_row)
            case 5:
                pool.apply(BulkLabeled(np.array([0, 2, 4]), int(rng.choice([0, UNKNOWN]))))
            case _:
                pool.answer(row)
        late += pool.loop.jobs()
        if late and rng.random() < 0.5:
            pool.log += pool.loop.run(late.pop())
    return pool


@pytest.mark.parametrize("seed", range(2))
def test_a_restart_gives_the_same_labeling_and_state(start, seed):
    pool = busy_project(start, seed)
    labeling, state = pool.export(), json.dumps(pool.describe(), allow_nan=False)
    step = pool.strategy.propose(np.random.default_rng(0))
    due = pool.strategy.wants_refit()
    pool.restart()
    for field in ("labels", "sources", "confidence"):
        assert np.array_equal(getattr(pool.export(), field), getattr(labeling, field))
    assert json.dumps(pool.describe()) == state
    assert pool.strategy.propose(np.random.default_rng(0)) == step
    assert pool.strategy.wants_refit() == due


def test_after_restarts_it_asks_the_rows_that_it_would_have_asked(start):
    steady, restarted = start(), start()
    for count in (7, 19, 9):
        assert restarted.run(count) == steady.run(count)
        restarted.restart()
    assert np.array_equal(restarted.export().confidence, steady.export().confidence)


def test_likely_labels_are_distinct_classes(start):
    pool = start()
    pool.run(5)
    for row in pool.ask(2):
        likely = pool.strategy.likely(row)
        assert json.loads(json.dumps(likely)) in ([], [0], [1], [0, 1], [1, 0])


@pytest.mark.parametrize("name", STRATEGIES)
def test_an_unknown_option_is_refused(name):
    with pytest.raises(ValidationError, match="colour"):
        strategy_named(name).Options(colour="red")


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in STRATEGIES if name != "cal"])
def test_it_takes_far_more_classes_than_rows(name):
    pool = Pool(line(ROWS), np.arange(ROWS) % 2 * 4999, name)
    pool.run(25)
    assert pool.export().labels.tolist() == pool.truth.tolist()
