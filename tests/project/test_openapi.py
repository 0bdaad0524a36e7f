import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.client import ADMIN_TOKEN, ok
from tests.support.samples import LABELS, blobs
from tests.support.server import Server

# The ids of records that exist, so that most requests get past the lookup.
CONFIG = """
[parameters]
pool_id = 1
query_id = 1
label_id = 1
audit_id = 1
user_id = 2
"""


@pytest.mark.slow
@pytest.mark.thorough
def test_schemathesis_finds_no_server_error(tmp_path):
    file, truth = blobs()
    with Server(tmp_path) as server:
        admin = server.admin
        pool = admin.create(file, labels=LABELS, strategy="dh")
        admin.annotator("Ann", pool)
        admin.label(pool, truth, 10)
        ok(admin.post(f"/pools/{pool}/audits", size=5))
        (tmp_path / "schemathesis.toml").write_text(CONFIG)

        result = subprocess.run(
            [
                *(
                    Path(sys.executable).with_name("schemathesis"),
                    "run",
                    f"{server.url}/openapi.json",
                ),
                *("--header", f"Authorization: Bearer {ADMIN_TOKEN}"),
                *("--checks", "not_a_server_error", "--phases", "fuzzing"),
                *("--max-examples", "5", "--seed", "0", "--request-timeout", "120"),
                *("--exclude-operation-id-regex", "^delete_pool"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

        assert result.returncode == 0, result.stdout + result.stderr
        assert "Traceback" not in server.output.read_text()
        admin.pool(pool)
