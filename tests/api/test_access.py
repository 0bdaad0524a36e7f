"""Every route, for each kind of caller."""

import numpy as np
import pytest
from fastapi.routing import iter_route_contexts

from tests.support.client import ok, refused
from tests.support.samples import LABELS, as_npy

PIXELS = as_npy(np.random.default_rng(0).integers(0, 256, (60, 4, 4), np.uint8))
FILE = {"files": {"file": ("p.npy", PIXELS)}}
NEW_POOL = FILE | {"data": {"labels": LABELS}}
RED = {"json": {"label": "red"}}


def admins(status, **request):
    return (401, 403, 403, status), request


def members(status, **request):
    return (401, 404, status, status), request


def holder(status, **request):
    return (401, 404, status, 404), request


def users(status, **request):
    return (401, status, status, status), request


def anyone(status, **request):
    return (status,) * 4, request


API, POOL = "/api/v1", "/api/v1/pools/{pool_id}"
# The status for: anonymous, an annotator of another pool, an annotator of this one, an admin.
# The routes are called in this order, so those that end something come late.
TABLE = {
    "GET /healthz": anyone(200),
    "GET /openapi.json": anyone(200),
    f"POST {API}/login": anyone(401, json={"name": "nobody", "password": "nothing"}),
    f"POST {API}/join": anyone(404, json={"invite": "made up", "password": "long enough"}),
    f"POST {API}/logout": anyone(204),
    f"POST {API}/login-links": users(201),
    f"GET {API}/me": users(200),
    f"GET {API}/metrics": admins(200),
    f"GET {API}/pools": users(200),
    f"POST {API}/pools": admins(202, **NEW_POOL),
    f"POST {API}/previews": admins(200, **NEW_POOL),
    f"GET {POOL}": members(200),
    f"PATCH {POOL}": admins(200, json={"name": "Renamed"}),
    f"POST {POOL}/queries": members(200),
    f"GET {POOL}/history": members(200),
    f"GET {POOL}/rows/{{row}}/image": members(200),
    f"PUT {API}/queries/{{query_id}}/answer": holder(200, **RED),
    f"DELETE {API}/queries/{{query_id}}/answer": holder(200),
    f"DELETE {API}/queries/{{query_id}}/lease": holder(204),
    f"GET {POOL}/rows": admins(200, params={"q": "1"}),
    f"PUT {POOL}/rows/{{row}}/label": admins(204, **RED),
    f"DELETE {POOL}/rows/{{row}}/label": admins(204),
    f"POST {POOL}/bulk-labels": admins(200, json={"rows": [0], "label": "red"}),
    **{
        f"GET {POOL}/{view}": admins(200)
        for view in ("learner", "overview", "tree", "map", "team", "conflicts", "skips", "audits")
    },
    f"GET {POOL}/discovery": admins(200),
    f"GET {POOL}/shares": admins(200),
    f"GET {POOL}/recall-prices": admins(200, params={"label": "red"}),
    f"GET {API}/recall-prices": admins(200, params={"rows": 100, "expected": 5}),
    f"GET {POOL}/export.csv": admins(200),
    f"GET {POOL}/export.jsonl": admins(200),
    f"GET {POOL}/export.xlsx": admins(200),
    f"GET {POOL}/export.parquet": admins(200),
    f"GET {POOL}/export.ris": admins(409),
    f"GET {POOL}/export.zip": admins(200),
    f"GET {POOL}/answers.csv": admins(200),
    f"GET {POOL}/changes.csv": admins(200),
    f"GET {POOL}/archive.zip": admins(200),
    f"POST {API}/archives": admins(422, **FILE),
    f"GET {POOL}/model.zip": admins(200),
    f"POST {POOL}/predictions": admins(200, **FILE),
    f"POST {POOL}/previews": admins(200, **FILE),
    f"GET {POOL}/llm-preview": admins(422),
    f"POST {POOL}/costs": admins(200, json={"action": "add_label"}),
    f"POST {POOL}/audits": admins(201, json={"size": 5}),
    f"GET {API}/audits/{{audit_id}}": admins(200),
    f"GET {API}/audits/{{audit_id}}/evidence.zip": admins(409),
    "GET /login": anyone(200),
    "GET /join/{secret}": anyone(404),
    "GET /enter/{link}": anyone(404),
    "GET /": users(200),
    "GET /upload": admins(200),
    "GET /users": admins(200),
    "GET /audits/{audit_id}": admins(200),
    "GET /pools/{pool_id}": members(200),
    "GET /pools/{pool_id}/label": members(200),
    "GET /pools/{pool_id}/history": members(200),
    **{
        f"GET /pools/{{pool_id}}/{page}": admins(200)
        for page in ("rows", "team", "conflicts", "skips", "settings", "download", "predictions")
    },
    "GET /pools/{pool_id}/llm": admins(200),
    f"DELETE {API}/audits/{{audit_id}}": admins(204),
    f"PUT {POOL}/probabilities": admins(200, files={"file": as_npy(np.full((60, 3), 1 / 3))}),
    f"POST {POOL}/labels": admins(201, json={"name": "pink"}),
    f"PATCH {POOL}/labels/{{label_id}}": admins(200, json={"name": "rose"}),
    f"POST {POOL}/labels/{{label_id}}/merge": admins(204, json={"into": 1}),
    f"POST {POOL}/labels/{{label_id}}/split": admins(404, json={"into": ["a", "b"]}),
    f"DELETE {POOL}/annotators/{{user_id}}/answers": admins(200),
    f"POST {POOL}/rows": admins(202, **FILE),
    f"DELETE {POOL}/rows": admins(202, params={"start": 60}),
    f"GET {API}/users": admins(200),
    f"POST {API}/users": admins(201, json={"name": "new"}),
    f"PATCH {API}/users/{{user_id}}": admins(200, json={"role": "admin"}),
    f"POST {API}/users/{{user_id}}/invites": admins(201),
    f"POST {API}/users/{{user_id}}/tokens": admins(201),
    f"DELETE {API}/tokens/{{token_id}}": admins(204),
    f"DELETE {POOL}": admins(204),
}


@pytest.fixture
def cast(service):
    """A pool, and the four callers."""
    admin = service.admin
    pool, other = (admin.create(PIXELS, labels=LABELS) for _ in range(2))
    callers = admin.annotator("outsider", other), admin.annotator("member", pool)
    return pool, (service.anonymous, *callers, admin)


def test_the_table_has_every_route(service):
    routes = {
        f"{method} {route.path}"
        for route in iter_route_contexts(service.app.routes)
        for method in route.methods or ()
        if method != "HEAD"
    }
    assert routes == set(TABLE)


@pytest.mark.slow
def test_each_caller_gets_what_the_table_says(service, cast):
    pool, callers = cast
    query, spare = callers[2].take(pool)[0], service.admin.annotator("spare").user
    ids = {"pool_id": pool, "row": query["row"], "query_id": query["id"], "audit_id": 1}
    ids |= {"label_id": 2, "user_id": spare["id"], "token_id": spare["tokens"][0]["id"]}

    def statuses(route, request):
        method, path = route.format(secret="made-up", link="made-up", **ids).split()
        for caller in callers:
            headers = {"Authorization": f"Bearer {caller.token}"} if caller.token else {}
            yield service.request(method, path, headers=headers, **request).status_code

    found = {route: tuple(statuses(route, request)) for route, (_, request) in TABLE.items()}

    assert found == {route: expected for route, (expected, _) in TABLE.items()}


def test_an_annotator_sees_only_their_own_pools_queries_and_pictures(cast):
    pool, (_, outsider, member, admin) = cast
    colleague = admin.annotator("colleague", pool)
    (query,) = colleague.take(pool)

    assert [listed["id"] for listed in ok(member.get("/pools"))["items"]] == [pool]
    assert pool not in [listed["id"] for listed in ok(outsider.get("/pools"))["items"]]
    assert (member.pool(pool)["columns"], member.pool(pool)["warnings"]) == ([], [])
    refused(member.answer(query, "red"), 404)
    refused(member.get(f"/pools/{pool}/rows/{query['row']}/image"), 404)

    ok(admin.patch(f"/users/{colleague.user['id']}", pools=[]))
    refused(colleague.answer(query, "red"), 404)
