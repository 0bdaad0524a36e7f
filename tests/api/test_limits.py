import pytest

from tests.support.client import ok, refused
from tests.support.samples import LABELS, blobs

FILE, _ = blobs()


@pytest.mark.parametrize(
    ("limit", "value"),
    [("max_upload_bytes", 1_000), ("max_rows", 119), ("max_columns", 1), ("max_labels", 2)],
)
def test_an_upload_past_a_limit_is_refused_by_the_setting_s_name(start_service, limit, value):
    admin = start_service(**{limit: value}).admin

    detail = refused(admin.upload(FILE, labels=LABELS), 413)

    assert f"FEWLABEL_{limit.upper()}" in detail and f"{value:,}" in detail


def test_appended_rows_and_added_labels_count_toward_the_limits(start_service):
    admin = start_service(max_rows=200, max_labels=3).admin
    pool = admin.create(FILE, labels=LABELS)

    refused(admin.upload(FILE, path=f"/pools/{pool}/rows"), 413)
    refused(admin.post(f"/pools/{pool}/labels", name="pink"), 413)

    assert len(admin.export(pool)) == 120


def test_only_an_admin_s_upload_may_be_larger_than_a_json_body(start_service):
    service = start_service(max_json_bytes=500)
    login = {"method": "POST", "path": "/login"}
    ok(service.admin.upload(FILE, labels=LABELS))

    refused(service.anonymous.request(**login, files={"file": FILE}), 413)
    refused(service.anonymous.request(**login, content=iter([b" " * 300] * 2)), 413)
    refused(service.anonymous.upload(FILE, labels=LABELS), 401)


@pytest.mark.parametrize(
    "body",
    [b"{", b"[" * 100_000, b'{"name": "\\ud800"}', b'{"\\ud800": 1}', b"\xff", b'{"name": NaN}'],
    ids=["cut", "deep", "surrogate", "surrogate key", "bytes", "NaN"],
)
def test_broken_json_is_the_caller_s_error(admin, body):
    pool = ok(admin.upload(FILE, labels=LABELS))["id"]
    for method, path in (("POST", "/users"), ("PATCH", f"/pools/{pool}")):
        response = admin.request(method, path, {"Content-Type": "application/json"}, content=body)
        assert response.status_code in (400, 422) and response.json()["detail"]


def test_the_request_rate_is_limited_for_each_user(start_service):
    admin = start_service(max_requests_per_second=1).admin
    person = admin.annotator("eager")

    limited = next(r for _ in range(200) if (r := person.get("/me")).status_code != 200)

    assert "FEWLABEL_MAX_REQUESTS_PER_SECOND" in refused(limited, 429)


def test_metrics_count_requests_by_route_and_never_by_path(service):
    service.request("GET", "/join/a-secret-in-the-path")
    ok(service.admin.get("/pools"))

    metrics = service.admin.get("/metrics").text

    counted = 'fewlabel_request_seconds_count{method="GET",route="/api/v1/pools",status="200"} 1.0'
    assert counted in metrics and 'fewlabel_pools{status="ready"} 0.0' in metrics
    assert "a-secret" not in metrics
