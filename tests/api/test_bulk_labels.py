"""A bulk label goes to exactly the rows that the admin was shown."""

import pytest

from tests.support.client import ok, refused
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs(60)
RED = {"label_id": 1}


@pytest.fixture
def searched(admin):
    """A pool in which all 60 rows were red when they were searched, and only 20 are red now."""
    pool = admin.create(FILE, labels=LABELS, strategy="random", propagator="nearest")
    ok(admin.put(f"/pools/{pool}/rows/{TRUTH.index('red')}/label", label="red"))
    found = ok(admin.get(f"/pools/{pool}/rows", **RED, limit=1))
    for label in ("green", "blue"):
        ok(admin.put(f"/pools/{pool}/rows/{TRUTH.index(label)}/label", label=label))
    assert (found["total"], ok(admin.get(f"/pools/{pool}/rows", **RED))["total"]) == (60, 20)
    return pool, found["selection"]


def bulk_rows(admin, pool):
    return sum(row["label_source"] == "bulk" for row in admin.export(pool))


def test_it_acts_on_the_selection_and_reports_the_rows_that_changed(admin, searched):
    pool, selection = searched
    request = {"filter": RED, "selection": selection, "label": "blue"}

    assert ok(admin.post(f"/pools/{pool}/bulk-labels", **request)) == {"rows": 60, "changed": 57}
    assert bulk_rows(admin, pool) == 57
    assert ok(admin.post(f"/pools/{pool}/bulk-labels", **request))["changed"] == 0


def test_after_a_restart_it_acts_only_if_the_same_rows_still_match(service, admin, searched):
    pool, outdated = searched
    current = ok(admin.get(f"/pools/{pool}/rows", **RED))["selection"]
    service.restart()
    path = f"/pools/{pool}/bulk-labels"

    refusal = admin.post(path, filter=RED, selection=outdated, label="red")
    assert "Search again" in refused(refusal, 409) and bulk_rows(admin, pool) == 0
    assert ok(admin.post(path, filter=RED, selection=current, label="red"))["changed"] == 19


def test_a_selection_without_its_filter_is_refused(admin, searched):
    pool, selection = searched
    refused(
        admin.post(f"/pools/{pool}/bulk-labels", rows=[1], selection=selection, label="red"), 422
    )
