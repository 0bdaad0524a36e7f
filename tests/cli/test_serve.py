import json

import pytest

from tests.support.client import Client, ok
from tests.support.server import Server


@pytest.mark.slow
def test_the_demo_leads_from_the_printed_link_to_pictures_of_digits(tmp_path):
    with Server(tmp_path, "--demo", log_format="json", log_requests="true") as server:
        newcomer, invite = Client(server.http, None), server.first_admin_link.rpartition("/")[2]
        assert server.http.get(server.first_admin_link).status_code == 200
        ok(newcomer.post("/join", invite=invite, name="Root", password="long enough"))

        (pool,) = ok(newcomer.get("/pools"))["items"]
        (query,) = newcomer.take(pool["id"])

        assert pool["rows"] == 1_797
        assert server.http.get(query["image_url"]).headers["content-type"] == "image/png"
        logged = [
            json.loads(line) for line in server.output.read_text().splitlines() if "{" in line
        ]
        assert "/join/{secret}" in [entry.get("route") for entry in logged]
        assert invite not in str(logged)
    assert server.process.returncode == 0


def test_a_bad_setting_is_named(tmp_path):
    server = Server(tmp_path, max_rows="many")
    with server.http:
        result = server.run("serve")
    assert result.returncode == 1 and result.stderr.startswith("Error: FEWLABEL_MAX_ROWS")
