import pytest

from app.errors import Conflict
from app.services.startup import backup
from tests.support.samples import LABELS, blobs
from tests.support.service import Service

FILE, TRUTH = blobs()


@pytest.mark.usefixtures("no_worker_processes")
def test_a_backup_is_a_private_sqlite_file_that_serves_the_same_pools(service, tmp_path):
    pool = service.admin.create(FILE, labels=LABELS)
    service.admin.label(pool, TRUTH, 10)
    target = tmp_path / "fewlabel.db"

    backup(service.settings, target)

    assert target.stat().st_mode & 0o777 == 0o600
    with Service(tmp_path) as restored:
        assert restored.admin.export(pool) == service.admin.export(pool)
        assert restored.admin.create(FILE, labels=LABELS) == pool + 1


def test_a_backup_never_overwrites_a_file(service, tmp_path):
    (target := tmp_path / "precious").write_text("keep me")
    with pytest.raises(Conflict, match="exists"):
        backup(service.settings, target)
    assert target.read_text() == "keep me"
