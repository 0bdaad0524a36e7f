"""Random projects. After every step the server equals a replay of its log, and has every answer."""

import tempfile
from contextlib import ExitStack
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from app.learners.loop import Loop
from app.store.stored_events import read_log
from tests.support.client import ok
from tests.support.databases import empty_database
from tests.support.samples import LABELS, blobs
from tests.support.service import Service, without_workers

ROWS = 24
some = st.integers(0, 10**6)
person = st.integers(0, 1)


def pick(items, number):
    return list(items)[number % len(items)]


class Project(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        url = self.stack.enter_context(empty_database(migrated=True))
        without_workers(self.stack.enter_context(pytest.MonkeyPatch.context()))
        self.service = self.stack.enter_context(Service(folder, database_url=url))
        self.admin = self.service.admin
        # The model: label names by id, answers by query in the order given, and rulings by row.
        self.rows, self.names = ROWS, dict(enumerate(LABELS, 1))
        self.answers, self.rulings, self.added = {}, {}, 0

    def teardown(self):
        self.stack.close()

    @initialize(strategy=st.sampled_from(["dh", "auto", "dhm"]))
    def upload(self, strategy):
        file, _ = blobs(ROWS)
        self.pool = self.admin.create(file, labels=LABELS, strategy=strategy, overlap=0.5, seed=0)
        self.path = f"/pools/{self.pool}"
        self.team = [self.admin.annotator(name, self.pool) for name in "ab"]
        for who in (0, 1):
            self.answer(who, [0, 1, 2])

    @rule(who=person, labels=st.lists(some, min_size=1, max_size=4))
    def answer(self, who, labels):
        for query, label in zip(self.team[who].take(self.pool, len(labels)), labels, strict=False):
            ok(self.team[who].answer(query, label_id=(label := pick(self.names, label))))
            self.answers[query["id"]] = [who, query["row"], label]

    @rule(who=person, give_back=st.booleans())
    def skip_or_give_back(self, who, give_back):
        for query in (client := self.team[who]).take(self.pool):
            lease = f"/queries/{query['id']}/lease"
            ok(client.delete(lease) if give_back else client.answer(query, skip=True))

    @precondition(lambda self: self.answers)
    @rule(which=some, label=st.none() | some)
    def undo_or_correct(self, which, label):
        query = {"id": pick(self.answers, which)}
        client = self.team[(given := self.answers[query["id"]])[0]]
        if label is None:
            ok(client.undo(query))
            del self.answers[query["id"]]
        else:
            given[2] = pick(self.names, label)
            ok(client.answer(query, label_id=given[2]))

    @rule(row=some, label=st.none() | some)
    def rule_on_a_row(self, row, label):
        path = f"{self.path}/rows/{(row := row % self.rows)}/label"
        if label is None:
            ok(self.admin.delete(path))
            self.rulings.pop(row, None)
        else:
            self.rulings[row] = pick(self.names, label)
            ok(self.admin.put(path, label_id=self.rulings[row]))

    @rule(rows=st.lists(some, max_size=5), label=some)
    def label_in_bulk(self, rows, label):
        rows, label = [row % self.rows for row in rows], pick(self.names, label)
        ok(self.admin.post(f"{self.path}/bulk-labels", rows=rows, label_id=label))

    @rule(who=person)
    def withdraw(self, who):
        ok(self.admin.delete(f"{self.path}/annotators/{self.team[who].user['id']}/answers"))
        self.answers = {id_: given for id_, given in self.answers.items() if given[0] != who}

    @rule(rename=st.none() | some)
    def add_or_rename_a_label(self, rename):
        self.added += 1
        path, name = f"{self.path}/labels", f"label {self.added}"
        if rename is None:
            label = ok(self.admin.post(path, name=name))
        else:
            label = ok(self.admin.patch(f"{path}/{pick(self.names, rename)}", name=name))
        self.names[label["id"]] = name

    @precondition(lambda self: len(self.names) > 2)
    @rule(gone=some, kept=some)
    def merge_labels(self, gone, kept):
        del self.names[(gone := pick(self.names, gone))]
        ok(
            self.admin.post(
                f"{self.path}/labels/{gone}/merge", into=(kept := pick(self.names, kept))
            )
        )
        for given in self.answers.values():
            given[2] = kept if given[2] == gone else given[2]
        self.rulings = {row: kept if id_ == gone else id_ for row, id_ in self.rulings.items()}

    @rule()
    def append(self):
        ok(self.admin.upload(blobs(3, seed=self.rows)[0], path=f"{self.path}/rows"))
        self.rows += 3

    @precondition(lambda self: self.rows > ROWS)
    @rule()
    def undo_an_append(self):
        reply = self.admin.delete(f"{self.path}/rows", start=self.rows - 3)
        assert reply.status_code in (202, 409)
        self.rows -= 3 * reply.is_success

    @rule(
        change=st.sampled_from(
            [{"strategy": name} for name in ("auto", "dh", "dhm", "iwal", "margin", "graph")]
            + [{"propagator": "nearest"}, {"budget": 12}, {"budget": None}, {"target_error": 0.4}]
            + [{"feature_columns": ["x"]}]
        )
    )
    def change_options(self, change):
        ok(self.admin.patch(self.path, **change))

    @rule(size=st.integers(1, 4))
    def order_or_cancel_an_audit(self, size):
        audits = ok(self.admin.get(f"{self.path}/audits"))["items"]
        if audits and audits[-1]["status"] == "running":
            ok(self.admin.delete(f"/audits/{audits[-1]['id']}"))
        else:
            assert self.admin.post(f"{self.path}/audits", size=size).status_code in (201, 409)

    @rule()
    def restart(self):
        self.service.restart()

    @invariant()
    def the_export_has_every_row_and_every_standing_answer(self):
        assert self.admin.prepared(self.pool)["status"] == "ready"
        standing = {row: id_ for _, row, id_ in reversed(self.answers.values())} | self.rulings
        export = self.admin.export(self.pool)
        human = {n: r["final_label"] for n, r in enumerate(export) if r["label_source"] == "human"}
        assert len(export) == self.rows
        assert human == {row: self.names[id_] for row, id_ in standing.items()}
        assert self.admin.pool(self.pool)["labeled"] == len(standing)

    @invariant()
    def the_state_equals_a_replay_of_the_log(self):
        self.admin.prepared(self.pool)
        context = self.service.context
        geometry, live = context.pools[self.pool].read_with_loop(
            lambda _, loop: (loop.geometry, deepcopy(observable(loop)))
        )
        with context.database.session() as session:
            log = read_log(session, self.pool, end=live[0][0])
        assert observable(Loop(geometry, log)) == live


def observable(loop):
    history, ledger, labeling = loop.history, loop.history.ledger, loop.labeling()
    return (
        (history.position, ledger.answers, ledger.open, ledger.skipped, ledger.disputed),
        ([audit.summary() for audit in history.audits], history.certificate, history.estimates),
        (labeling.labels.tolist(), labeling.sources.tolist(), labeling.confidence.tolist()),
        (ledger.opinions, loop.strategy.describe(), loop.strategy.wants_refit()),
    )


TestProject = pytest.mark.slow(pytest.mark.database(Project.TestCase))
TestProject.settings = settings(
    max_examples=5,
    stateful_step_count=25,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
