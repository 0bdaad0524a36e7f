import pytest
from scipy.stats import hypergeom

from tests.support.client import ok, refused, until
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs(600)


@prepared_once
def pool(admin):
    pool = admin.create(FILE, labels=LABELS, seed=0)
    admin.label(pool, TRUTH, 20)
    return pool


def certificate(admin, pool):
    return admin.pool(pool)["certificate"]


@pytest.mark.slow
def test_a_target_ends_in_a_certificate_and_the_export_stays_frozen(service, pool):
    admin = service.admin
    ok(admin.patch(f"/pools/{pool}", target_error=0.05))

    answered = admin.label(pool, TRUTH)

    assert admin.ask(pool)["done"] == "certified" and len(answered) < 200
    issued, export = certificate(admin, pool), admin.export(pool)
    assert issued["error_bound"] <= 0.05
    assert (issued["confidence"], issued["audit_errors"], issued["stale"]) == (0.95, 0, False)
    assert admin.export(pool, labeling="latest") != export
    service.restart()
    assert (certificate(admin, pool), admin.export(pool)) == (issued, export)


def test_a_fixed_audit_gives_the_hypergeometric_bound(admin, pool):
    audit = ok(admin.post(f"/pools/{pool}/audits", size=50))
    assert (audit["status"], audit["size"], audit["answered"]) == ("running", 50, 0)

    admin.label(pool, TRUTH, 50)

    most = max(wrong for wrong in range(580) if hypergeom.cdf(0, 580, wrong, 50) > 0.9 * 0.05)
    assert certificate(admin, pool)["error_bound"] == most / 600
    report = ok(admin.get(f"/audits/{audit['id']}"))
    assert (report["status"], len(report["labeling_hash"])) == ("complete", 64)
    assert {result["label"] for result in report["classes"]} == set(LABELS)


def test_the_machine_s_label_of_an_audit_row_is_shown_to_nobody(admin, pool):
    assert until(lambda: admin.label(pool, TRUTH, 1) and admin.take(pool)[0]["likely"])
    admin.label(pool, TRUTH, 1)
    ok(admin.post(f"/pools/{pool}/audits", size=10))

    (query,) = admin.take(pool)

    (shown,) = ok(admin.get(f"/pools/{pool}/rows", like=query["row"], limit=1))["items"]
    assert (query["likely"], shown["label_id"], shown["withheld"]) == ([], None, True)


def test_a_skipped_audit_row_waits_for_a_colleague_at_work(admin, pool):
    colleague = admin.annotator("colleague", pool)
    audit = ok(admin.post(f"/pools/{pool}/audits", size=2))
    colleague.label(pool, TRUTH, 1)
    ok(admin.answer(skipped := admin.take(pool)[0], skip=True))
    assert certificate(admin, pool) is None

    assert colleague.label(pool, TRUTH, 1) == [skipped["row"]]

    assert ok(admin.get(f"/audits/{audit['id']}"))["errors"] == 0


def test_an_audit_row_that_nobody_can_answer_counts_as_wrong(admin, pool):
    ok(admin.post(f"/pools/{pool}/audits", size=1))
    ok(admin.answer(admin.take(pool)[0], skip=True))
    assert certificate(admin, pool)["audit_errors"] == 1


def test_an_audit_needs_budget_and_can_be_cancelled(admin, pool):
    ok(admin.patch(f"/pools/{pool}", budget=40))
    assert "budget" in refused(admin.post(f"/pools/{pool}/audits", size=21), 409)
    audit = ok(admin.post(f"/pools/{pool}/audits", size=20))
    refused(admin.post(f"/pools/{pool}/audits", size=5), 409)

    ok(admin.delete(f"/audits/{audit['id']}"))

    listed = ok(admin.get(f"/pools/{pool}/audits"))["items"]
    assert [(entry["id"], entry["status"]) for entry in listed] == [(audit["id"], "cancelled")]
    refused(admin.delete(f"/audits/{audit['id']}"), 409)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda admin, pool: admin.post(f"/pools/{pool}/labels", name="pink"),
        lambda admin, pool: admin.upload(blobs(9)[0], path=f"/pools/{pool}/rows"),
    ],
    ids=["a new label", "new rows"],
)
def test_a_change_makes_the_certificate_stale_and_work_resumes(admin, pool, change):
    ok(admin.patch(f"/pools/{pool}", target_error=0.1))
    admin.label(pool, TRUTH)

    ok(change(admin, pool))

    assert certificate(admin, pool)["stale"]
    assert admin.label(pool, TRUTH + blobs(9)[1])
    assert not certificate(admin, pool)["stale"]


def test_an_estimate_with_a_range_appears_without_a_target(admin, pool):
    admin.label(pool, TRUTH, 20)
    estimate = until(lambda: admin.pool(pool)["estimate"])
    assert 0 <= estimate["low"] <= estimate["error"] <= estimate["high"] <= 1
