"""A CSV export sends its header before the machine has labeled the rows."""

import csv
import io

import pytest

from app.learners.estimate.evidence import Evidence
from app.services.results import exports
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs(60)


@pytest.fixture
def pool(admin, no_worker_processes):
    pool = admin.create(FILE, labels=LABELS, strategy="dh")
    admin.label(pool, TRUTH, 6)
    return pool


def begun(service, pool, detailed=False):
    return exports.labeled_pool(service.context, pool, "csv", False, False, detailed)[0]


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline=""), strict=True))


def test_the_rows_are_those_of_the_header_s_moment_and_hide_no_later_labeling(service, pool):
    header = next(chunks := begun(service, pool, detailed=True))
    service.admin.label(pool, TRUTH, 2)
    later = service.admin.export(pool, details=True)

    earlier = rows_of(header + b"".join(chunks))

    assert list(earlier[0]) == list(later[0]) and None not in earlier[0].values()
    for rows, answers in ((earlier, 6), (service.admin.export(pool), 8)):
        assert [row["label_source"] for row in rows].count("human") == answers


def test_exports_of_one_moment_share_a_labeling_and_a_failed_one_does_not_look_whole(
    service, pool, monkeypatch
):
    def fail(_evidence):
        raise MemoryError

    failing, first, second = (begun(service, pool) for _ in range(3))
    with monkeypatch.context() as patch:
        patch.setattr(Evidence, "labeling", fail)
        sent = next(failing) + next(failing)
        with pytest.raises(MemoryError):
            next(failing)
    with pytest.raises(csv.Error, match="unexpected end"):
        rows_of(sent)

    whole = b"".join(first)
    monkeypatch.setattr(Evidence, "labeling", fail)
    assert b"".join(second) == whole and len(rows_of(whole)) == 60
