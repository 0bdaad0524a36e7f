"""Looking for one label, certifying the confident rows, and counting."""

import re

import numpy as np
import pytest

from app.errors import Unverified
from tests.support.client import ok, refused
from tests.support.evidence import evidence_of, verified, verify
from tests.support.samples import LABELS, blobs, needles

CONTENT, TRUTH = blobs(90)


def page_text(admin, path):
    page = admin.http.request("GET", path, headers={"Authorization": f"Bearer {admin.token}"})
    return " ".join(re.sub(r"<[^>]*>", "", page.text).split())


def test_options_that_do_not_fit_together_are_refused_with_the_reason(admin):
    pool = admin.create(CONTENT, labels=LABELS)
    for options, reason in [
        ({"strategy": "find"}, "needs a label to look for"),
        ({"find": "red", "strategy": "auto"}, "cannot use auto"),
        ({"find": "purple"}, "not among the labels"),
        ({"target_precision": 0.9}, "Name it in `find`"),
        ({"scope": "confident"}, "needs a target_error"),
        ({"scope": "confident", "find": "red", "target_recall": 0.9}, "about all rows"),
        ({"count_labels": True}, "needs a `budget`"),
        ({"count_labels": True, "budget": 50, "target_error": 0.1}, "Keep one of the two"),
    ]:
        assert reason in refused(admin.upload(CONTENT, labels=LABELS, **options), 422)
        assert reason in refused(admin.patch(f"/pools/{pool}", **options), 422)
        cost = admin.post(f"/pools/{pool}/costs", action="change_options", options=options)
        assert reason in refused(cost, 422)


def test_find_sets_the_strategy_and_follows_its_label(admin):
    pool = admin.create(CONTENT, labels=LABELS, find="GREEN")
    path = f"/pools/{pool}"

    def state():
        found = admin.pool(pool)
        return found["strategy"], found["options"]["find"], found["found"]

    ok(admin.put(f"{path}/rows/0/label", label="green"))
    ok(admin.put(f"{path}/rows/1/label", label="blue"))
    assert state() == ("find", "green", 1)
    ok(admin.patch(f"{path}/labels/2", name="lime"))
    ok(admin.patch(f"{path}/labels/1", name="green"))
    assert state() == ("find", "lime", 1)
    ok(admin.post(f"{path}/labels/2/merge", into=3))
    assert state() == ("find", "blue", 2)
    ok(admin.patch(path, find=None))
    assert state() == ("auto", None, None)


def test_the_price_of_recall_follows_the_formula_and_a_high_one_gets_an_offer(admin):
    def prices(**given):
        reply = ok(admin.get("/recall-prices", target_recall=0.9, **given))
        (own,) = [item for item in reply["items"] if item["target_recall"] == 0.9]
        return own["missed_at_most"], own["draws"], own["high"], reply["cheaper"]

    # 2,460 (1 - 0.05^(1/5)) is 1,108.8, and 98,000 (1 - 0.05^(1/223)) is 1,307.7.
    assert prices(rows=2_500, expected=40) == (4, 1_109, True, 0.8)
    assert prices(rows=100_000, expected=2_000) == (222, 1_308, False, None)
    assert "Lower it" in refused(admin.get("/recall-prices", rows=5, expected=6), 422)


def test_a_rare_label_is_warned_of_until_its_recall_is_certified(admin, tmp_path):
    content, truth = needles(150, 9)
    pool = admin.create(content, labels=["hay", "needle"], target_error=0.25, seed=0)
    ok(admin.put(f"/pools/{pool}/rows/{truth.index('needle')}/label", label="needle"))
    admin.label(pool, truth)
    first = admin.pool(pool)
    assert '"needle"' in (warning := first["certificate"]["warning"])
    assert warning in first["warnings"] and first["rare_labels"] == [2]
    audit = ok(admin.get(f"/pools/{pool}/audits"))["items"][-1]
    assert audit["certificate"]["warning"] == warning
    for path in (f"/pools/{pool}/download", f"/audits/{audit['id']}"):
        assert "says little about the rare label “needle”" in page_text(admin, path)

    ok(admin.patch(f"/pools/{pool}", find="needle", target_recall=0.5))
    admin.label(pool, truth)
    last, export = admin.pool(pool), admin.export(pool)
    certificate = last["certificate"]
    assert (last["done"], last["rare_labels"], certificate["warning"]) == ("certified", [], None)
    assert certificate["find"] == "needle" and certificate["recall_bound"] >= 0.5
    assert "tier" not in certificate and not {"rare", "remaining"} & last["estimate"].keys()
    assert "Its recall is at least" in verified(admin, pool, tmp_path)

    audit = ok(admin.get(f"/pools/{pool}/audits"))["items"][certificate["audit"] - 1]
    missed = f"with at most {certificate['missed_at_most']} row"
    assert missed in page_text(admin, f"/audits/{audit['id']}")
    read = [row["final_label"] for row in export if row["label_source"] == "human"]
    assert ok(admin.get(f"/audits/{audit['id']}"))["search"] == {
        "label": "needle",
        "screened": len(read),
        "found": read.count("needle"),
        "not_read": 150 - len(read),
        "by_machine": sum(row["final_label"] == "needle" for row in export) - last["found"],
    }


def test_the_rows_found_stand_still_during_an_audit(admin):
    pool = admin.create(CONTENT, labels=LABELS, find="red", seed=0)
    asked = admin.label(pool, TRUTH, 10)

    def counts():
        curve = ok(admin.get(f"/pools/{pool}/overview"))["found"]
        return admin.pool(pool)["found"], [point["found"] for point in curve]

    expected = np.cumsum([0, *(TRUTH[row] == "red" for row in asked)]).tolist()
    assert counts() == (expected[-1], expected)
    ok(admin.post(f"/pools/{pool}/audits", size=4))
    admin.label(pool, ["red"] * 90, 3)
    assert counts() == (expected[-1], expected)
    admin.label(pool, ["red"] * 90, 1)
    assert counts()[0] == expected[-1] + 4


def test_the_export_marks_as_many_rows_as_the_certificate_covers(admin, tmp_path):
    options = {"scope": "confident", "target_error": 0.3, "budget": 35, "seed": 0}
    header, *lines = CONTENT.splitlines()
    content = b"\n".join([header + b",label_certified", *(line + b",no" for line in lines)])
    pool = admin.create(content, labels=LABELS, **options)

    def marked(**params):
        return [row["label_certified"] for row in admin.export(pool, **params)].count("true")

    assert list(admin.export(pool)[0])[-2:] == ["label_confidence", "label_certified"]
    assert marked() == 0
    admin.label(pool, TRUTH)
    assert marked() == admin.pool(pool)["certificate"]["rows"] > 0
    assert marked(labeling="latest") == 0
    assert "whose label_certified is true" in verified(admin, pool, tmp_path)
    changed = admin.get(f"/pools/{pool}/export.csv").content.replace(b",true", b",false", 1)
    with pytest.raises(Unverified, match="changed label_certified in 1 row"):
        verify(tmp_path, evidence_of(admin, pool), changed)


def test_shares_are_estimates_until_the_count_s_audit_has_ended(admin, tmp_path):
    pool = admin.create(CONTENT, labels=LABELS, count_labels=True, budget=35, seed=0)
    admin.label(pool, TRUTH, 5)
    assert {it["certified"] for it in ok(admin.get(f"/pools/{pool}/shares"))["items"]} == {False}
    admin.label(pool, TRUTH)
    shares = ok(admin.get(f"/pools/{pool}/shares"))["items"]
    assert [(it["label"], it["certified"]) for it in shares] == [(name, True) for name in LABELS]
    assert all(it["low"] <= 1 / 3 <= it["high"] for it in shares)
    assert [it["share"] for it in shares] == pytest.approx([1 / 3] * 3)
    assert "shares" in verified(admin, pool, tmp_path)
