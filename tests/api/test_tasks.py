"""A new task needs nothing but its class and its line in the registry."""

from app.learners.tasks import TASKS
from app.learners.tasks.single_label import SingleLabel
from app.services.pools.editing import adopt
from tests.support.client import ok
from tests.support.registries import register
from tests.support.samples import LABELS, blobs


class Grades(SingleLabel):
    """The labels are grades in order, and neighbors count as agreeing."""

    def agree(self, first, second):
        return first >= 0 and abs(first - second) <= 1

    def written(self, answer, names):
        return f"{answer + 1}: {names[answer]}"


def test_conflicts_audits_and_the_export_go_by_the_pool_s_task(service, admin, monkeypatch):
    register(monkeypatch, "app.learners.tasks", TASKS, "grades", Grades)
    pool = admin.create(blobs(30)[0], labels=LABELS, strategy="random", overlap=1)
    owner = service.context.pools[pool]
    adopt(service.context, owner, owner.definition.but(task_name="grades"))
    other = admin.annotator("other", pool)

    near, far = admin.label(pool, ["red"] * 30, 2)
    other.label(pool, {near: "green", far: "blue"}, 2)
    assert [item["row"] for item in ok(admin.get(f"/pools/{pool}/conflicts"))["items"]] == [far]

    audit = ok(admin.post(f"/pools/{pool}/audits", size=3))
    for query, label in zip(admin.take(pool, 3), LABELS, strict=True):
        ok(admin.answer(query, label))
    service.restart()
    assert ok(admin.get(f"/audits/{audit['id']}"))["errors"] == 1
    assert admin.export(pool)[near]["final_label"] == "1: red"
