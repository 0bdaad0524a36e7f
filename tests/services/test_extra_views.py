"""Views that join a pool in the background, and the models that a pool keeps.

The tiny first model knows none of the words that tell the labels, and the second knows them all.
"""

import threading
from copy import deepcopy

import numpy as np
import pytest
from sqlalchemy import select

from app.geometry import extra_views
from app.learners.events import ViewsChanged
from app.learners.loop import Loop
from app.runtime.worker_processes import Cancelled
from app.services.pools import view_building
from app.store.schema import ArrayChunk
from app.store.stored_events import read_log
from tests.services.test_replay import observable
from tests.support.client import ok, records, refused, until
from tests.support.samples import as_csv
from tests.support.text_models import tiny_model

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_worker_processes")]

LABELS = ["cat", "dog"]
FILLERS = [f"word{number}" for number in range(30)]
VIEWS = ["characters", "middle layer", "second model", "together"]


def sample(rows, seed=0):
    rng = np.random.default_rng(seed)
    truth = [LABELS[row % 2] for row in range(rows)]
    texts = [" ".join([*3 * [label], *rng.choice(FILLERS, 3)]) for label in truth]
    return as_csv(["text"], [[text] for text in texts]), truth


FILE, TRUTH = sample(120)


@pytest.fixture
def models(tmp_path):
    return {
        "text_model": tiny_model(tmp_path / "first", FILLERS),
        "second_text_model": tiny_model(tmp_path / "second", LABELS + FILLERS, seed=1),
    }


@pytest.fixture
def service(start_service, models):
    return start_service(extra_views="auto", **models)


@pytest.fixture
def gate(monkeypatch):
    """The views are made only once it is set."""
    gate, compute = threading.Event(), view_building._compute

    def held(*given):
        *_, progress = given
        while not gate.wait(0.01):
            if progress.__self__.is_cancelled():
                raise Cancelled
        return compute(*given)

    monkeypatch.setattr(view_building, "_compute", held)
    return gate


def joined(admin, pool):
    admin.prepared(pool)
    return until(lambda: (p := admin.pool(pool))["extra_views"]["progress"] is None and p)


def wrong(rows, truth):
    return sum(row["final_label"] != label for row, label in zip(rows, truth, strict=True))


def assert_replays(service, pool):
    geometry, live = service.context.pools[pool].read_with_loop(
        lambda _, loop: (loop.geometry, deepcopy(observable(loop)))
    )
    with service.context.database.session() as session:
        log = read_log(session, pool, end=live[0][0])
    assert [event.names for event in log if isinstance(event, ViewsChanged)] == [VIEWS]
    assert observable(Loop(geometry, log)) == live


@pytest.mark.parametrize("strategy", ["auto", "dh"])
def test_they_join_after_a_restart_and_the_log_still_replays(service, admin, gate, strategy):
    pool = admin.create(FILE, labels=LABELS, seed=0, strategy=strategy, propagator="stack")
    admin.label(pool, TRUTH, 24)
    service.restart()
    assert admin.pool(pool)["extra_views"]["names"] == []

    gate.set()
    assert joined(admin, pool)["extra_views"]["names"] == VIEWS
    assert_replays(service, pool)
    admin.label(pool, TRUTH, 6)
    assert_replays(service, pool)
    export = admin.export(pool)
    assert wrong(export, TRUTH) == 0
    weights = {v["name"]: v["weight"] for v in ok(admin.get(f"/pools/{pool}/learner"))["views"]}
    assert sum(weights.values()) == pytest.approx(1) and "first features" not in weights
    service.restart()
    assert admin.export(pool) == export


def test_they_change_neither_a_running_audit_nor_a_certificate(admin, gate):
    pool = admin.create(FILE, labels=LABELS, seed=0)
    admin.label(pool, TRUTH, 4)
    frozen = admin.export(pool)
    audit = ok(admin.post(f"/pools/{pool}/audits", size=20))["id"]
    drawn = admin.label(pool, TRUTH, 10)

    gate.set()
    joined(admin, pool)
    drawn += admin.label(pool, TRUTH, 10)

    report, certificate = ok(admin.get(f"/audits/{audit}")), admin.pool(pool)["certificate"]
    assert (report["status"], certificate["stale"]) == ("complete", False)
    assert report["errors"] == sum(frozen[row]["final_label"] != TRUTH[row] for row in drawn) > 0
    certified = admin.export(pool)
    assert wrong(certified, TRUTH) == wrong(frozen, TRUTH) - report["errors"]

    ok(admin.patch(f"/pools/{pool}", extra_views="none"))
    after = joined(admin, pool)
    assert (after["extra_views"]["names"], after["certificate"]) == ([], certificate)
    assert admin.export(pool) == certified


def test_appends_and_predictions_keep_the_pools_models(service, admin, models, tmp_path):
    pool = admin.create(FILE, labels=LABELS, seed=0)
    assert models.items() <= joined(admin, pool)["resolved"].items()
    admin.label(pool, TRUTH, 20)
    upgraded = tiny_model(tmp_path / "upgraded", ["nothing"])
    service.settings = service.settings.model_copy(update=dict.fromkeys(models, upgraded))
    service.restart()

    more, truth = sample(30, seed=1)
    predicted = admin.upload(more, path=f"/pools/{pool}/predictions")
    assert wrong(records(predicted.content), truth) == 0
    ok(admin.upload(more, path=f"/pools/{pool}/rows"))
    assert models.items() <= joined(admin, pool)["resolved"].items()
    assert wrong(admin.export(pool), TRUTH + truth) == 0

    ok(admin.patch(f"/pools/{pool}", text_model=upgraded))
    assert joined(admin, pool)["resolved"]["text_model"] == upgraded

    def view_folders():
        with service.context.database.session() as session:
            return {f for f in session.scalars(select(ArrayChunk.folder)) if f.startswith("view")}

    assert view_folders() == {"views1-2", "view-maker1-2"}


def test_a_large_pool_says_what_was_left_out_and_can_have_it(admin, monkeypatch):
    monkeypatch.setattr(extra_views, "MAX_TOKENS", 100)
    pool = admin.create(FILE, labels=LABELS)
    before = joined(admin, pool)
    assert before["extra_views"]["names"] == ["characters"]
    (warning,) = before["warnings"]
    assert "second model, middle layer" in warning and "extra_views to all" in warning

    assert ok(admin.patch(f"/pools/{pool}", extra_views="all"))["status"] == "ready"
    after = joined(admin, pool)
    assert (after["extra_views"]["names"], after["warnings"]) == (VIEWS, [])


def test_long_texts_and_columns_get_views_even_without_the_second_model(start_service, models):
    missing = models | {"second_text_model": "/no/such/model"}
    admin = start_service(extra_views="auto", **missing).admin
    rows = [[f"{word} is the title here", f"{word} and more " * 50] for word in FILLERS]
    pool = joined(admin, admin.create(as_csv(["title", "body"], rows), labels=LABELS))
    columns = ["text column 1", "text column 2"]
    expected = ["characters", "middle layer", *columns, "together", "whole text"]
    assert pool["extra_views"]["names"] == expected
    assert any("without a second text model" in warning for warning in pool["warnings"])


def test_a_model_that_cannot_serve_is_refused_before_anything_changes(admin, models, tmp_path):
    pool = admin.create(FILE, labels=LABELS, extra_views="none")
    folder = tiny_model(tmp_path / "not offered", FILLERS)
    for name in (folder, "../first", "not a name"):
        assert "owner/name" in refused(admin.upload(FILE, labels=LABELS, text_model=name), 422)
        assert "owner/name" in refused(admin.patch(f"/pools/{pool}", text_model=name), 422)
    (tmp_path / "second" / "model.safetensors").unlink()
    broken = admin.patch(f"/pools/{pool}", text_model=models["second_text_model"])
    assert "neither safetensors nor ONNX" in refused(broken, 422)
    unused = admin.patch(f"/pools/{pool}", text_model=models["text_model"], encoder="tfidf")
    assert "text_model would do nothing" in refused(unused, 422)
    assert [
        (p["status"], p["options"]["text_model"]) for p in ok(admin.get("/pools"))["items"]
    ] == [("ready", None)]
