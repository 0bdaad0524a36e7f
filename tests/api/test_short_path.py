"""The short way of a query and its answer cannot be told from FastAPI's own."""

from app.errors import Forbidden
from tests.support.client import Client, ok, refused
from tests.support.samples import LABELS, blobs

PLAIN = {"Content-Type": "application/json"}
ELABORATE = {"Content-Type": "application/json; charset=utf-8"}  # This goes FastAPI's way.


def test_both_ways_give_the_same_reply(service, admin, monkeypatch):
    pool = admin.create(blobs(60)[0], labels=LABELS, strategy="random")
    member, outsider = admin.annotator("member", pool), admin.annotator("outsider")
    stranger = Client(admin.http, "no token of anyone")
    take, answer = f"/pools/{pool}/queries", f"/queries/{member.take(pool)[0]['id']}/answer"

    def same(caller, path, body):
        method = "POST" if path.endswith("queries") else "PUT"
        one, other = (caller.request(method, path, way, content=body) for way in (PLAIN, ELABORATE))
        if one.is_success and method == "POST":  # Each request renews the lease.
            assert one.text.partition("expires_at")[0] == other.text.partition("expires_at")[0]
        else:
            assert (one.content, one.headers) == (other.content, other.headers)
        assert one.status_code == other.status_code
        return one

    for body in (b"", b"null", b"{}", b'{"count": "1"}'):
        assert len(ok(same(member, take, body))["queries"]) == 1
    assert ok(same(member, answer, '{"label": "red", "note": "é\\n"}'))["label"] == "red"
    for body in (b"", b"null", b"[]", b"{", b'{"label": "none"}', b'{"lable": "red"}'):
        refused(same(member, answer, body), 422)
    refused(same(member, f"/pools/{2**31}/queries", b"{}"), 422)
    refused(same(member, answer, b"[" * 10_000), 400)
    # Who is calling is checked before what they send.
    for body in (b"{}", b'{"count": 0}'):
        refused(same(stranger, take, body), 401)
        refused(same(outsider, take, body), 404)
    refused(same(outsider, answer, b'{"label": "red"}'), 404)
    refused(member.request("POST", take, {"Content-Type": "text/plain"}, content=b"{}"), 422)

    # The two ways do differ: only FastAPI's solves dependencies.
    monkeypatch.setattr("fastapi.routing.solve_dependencies", _refuse)
    ok(member.request("POST", take, PLAIN, content=b"{}"))
    refused(member.request("POST", take, ELABORATE, content=b"{}"), 403)


async def _refuse(**_):
    raise Forbidden("This went FastAPI's way.")
