"""One owner for each pool: order, commits in groups, and what a failing command leaves behind."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from app.errors import Conflict, StorageFull
from app.learners.events import Answered
from app.runtime import command_queue
from tests.support.client import ok, until
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs()


@pytest.fixture
def pool(admin, no_worker_processes):
    pool = admin.create(FILE, labels=LABELS, strategy="dh", seed=0)
    admin.export(pool)  # Its learner is built.
    return pool


@pytest.fixture
def owner(service, pool, monkeypatch):
    monkeypatch.setattr(command_queue, "GROUP_SECONDS", 600)
    return service.context.pools[pool]


@contextmanager
def held_up(owner):
    """Keep the owner busy. Yields a function that starts a call and waits until it is queued."""
    entered, leave = threading.Event(), threading.Event()
    waiting = owner._queue._waiting

    def queued(call, *arguments):
        before, future = len(waiting), threads.submit(call, *arguments)
        until(lambda: len(waiting) > before)
        return future

    with ThreadPoolExecutor(16) as threads:
        threads.submit(owner.call, lambda _: (entered.set(), leave.wait()))
        entered.wait()
        try:
            yield queued
        finally:
            leave.set()


def test_answers_that_wait_together_are_committed_together(service, admin, pool, owner):
    queries = admin.take(pool, 6)
    commit, stored = service.context.database.commit, []
    service.context.database.commit = lambda writes: (stored.append(writes), commit(writes))

    with held_up(owner) as queued:
        replies = [queued(admin.answer, query, "red") for query in queries]

    assert [ok(reply.result())["labeled"] for reply in replies] == [1, 2, 3, 4, 5, 6]
    assert len(stored) == 1
    service.restart()
    assert admin.pool(pool)["labeled"] == 6


def test_a_refusal_spoils_nothing_for_the_rest_of_its_group(admin, pool, owner):
    first, second, third = admin.take(pool, 3)
    learner = owner.read(lambda state: state.learner)

    with held_up(owner) as queued:
        given = [(first, "red"), (second, "no such label"), (third, "blue")]
        replies = [queued(admin.answer, *answer) for answer in given]

    assert [reply.result().status_code for reply in replies] == [200, 422, 200]
    assert owner.read(lambda state: state.learner) is learner


@pytest.mark.parametrize("error", [Conflict("too late"), ZeroDivisionError()])
def test_a_command_that_fails_halfway_leaves_no_trace_and_costs_no_answer(
    admin, pool, owner, error
):
    first, second, spoiled = admin.take(pool, 3)

    def fail_halfway(change):
        change.apply(Answered(spoiled["row"], 0))
        raise error

    with held_up(owner) as queued:
        before = queued(admin.answer, first, "red")
        failed = queued(owner.call, fail_halfway)
        after = queued(admin.answer, second, "blue")

    assert failed.exception() is error
    assert [ok(reply.result())["labeled"] for reply in (before, after)] == [1, 2]
    human = {n for n, row in enumerate(admin.export(pool)) if row["label_source"] == "human"}
    assert human == {first["row"], second["row"]}


def test_a_full_disk_fails_the_answers_of_a_group_but_not_its_readers(service, admin, pool, owner):
    (query,), before = admin.take(pool), admin.export(pool)

    def no_room(_writes):
        raise StorageFull("The disk is full.")

    service.context.database.commit = no_room
    with held_up(owner) as queued:
        answer, export = queued(admin.answer, query, "red"), queued(admin.export, pool)

    assert (answer.result().status_code, export.result()) == (507, before)


def test_the_export_after_more_queries_is_the_one_that_a_restart_gives(service, admin, pool):
    admin.label(pool, TRUTH, 5)
    audit = ok(admin.post(f"/pools/{pool}/audits", size=4))
    admin.label(pool, ["red"] * len(TRUTH), 3)
    ok(admin.delete(f"/audits/{audit['id']}"))
    earlier = admin.export(pool)
    admin.take(pool, 30)  # The audit's rows are no longer recent, which changes the confidences.
    before = admin.export(pool)
    service.restart()
    assert earlier != before == admin.export(pool)


def test_requests_that_wait_for_a_busy_pool_hold_up_no_other(admin, pool, owner):
    other = admin.create(FILE, labels=LABELS, strategy="dh")
    (held,) = admin.take(pool)

    with held_up(owner) as queued:
        waiting = queued(admin.answer, held, "red"), queued(admin.take, pool, 2)
        assert len(admin.label(other, TRUTH, 5)) == 5
        assert not any(request.done() for request in waiting)

    assert ok(waiting[0].result())["state"] == "answered"
    assert len(waiting[1].result()) == 2


def test_a_commit_that_blocks_holds_up_no_request_that_only_reads(service, admin, pool):
    (query,), database = admin.take(pool), service.context.database
    commit, committing = database.commit, threading.Event()
    database.commit = lambda writes: (committing.set(), commit(writes))

    with ThreadPoolExecutor(2) as threads:
        with database.write():
            answer = threads.submit(admin.answer, query, "red")
            committing.wait()
            assert threads.submit(admin.pool, pool).result(timeout=60)["labeled"] == 0
            assert not answer.done()
        assert ok(answer.result())["labeled"] == 1


def test_the_result_of_slow_work_is_dropped_once_its_learner_has_ended(admin, pool, owner):
    admin.label(pool, TRUTH, 3)
    learner, job = owner.read_with_loop(lambda state, loop: (state.learner, loop.order_audit(5)))

    ok(admin.patch(f"/pools/{pool}", strategy="random"))

    assert owner.run_job(learner, job) == []
    assert ok(admin.get(f"/pools/{pool}/audits"))["items"] == []
