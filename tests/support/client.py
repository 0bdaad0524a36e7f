"""A thin client for the REST API, over a real connection or the test client."""

import csv
import io
import time

ADMIN_TOKEN = "an-admin-token-for-tests"


def ok(response):
    assert response.is_success, f"{response.status_code}: {response.text}"
    is_json = response.content and "application/json" in response.headers["content-type"]
    return response.json() if is_json else None


def refused(response, status):
    """The detail of a problem with this status."""
    assert response.status_code == status, f"{response.status_code}: {response.text}"
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


def until(condition, seconds=120):
    """Wait for a condition to give something true, and return that."""
    deadline, pause = time.monotonic() + seconds, 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
        pause = min(1.5 * pause, 0.25)  # Asking often would take the CPU from what is awaited.
    return result


class Client:
    """Calls as one user. Paths are below /api/v1."""

    def __init__(self, http, token=ADMIN_TOKEN, user=None):
        self.http, self.token, self.user = http, token, user

    def request(self, method, path, headers=None, **arguments):
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return self.http.request(
            method, f"/api/v1{path}", headers=bearer | (headers or {}), **arguments
        )

    def get(self, path, **params):
        return self.request("GET", path, params=params)

    def delete(self, path, **params):
        return self.request("DELETE", path, params=params)

    def post(self, path, **body):
        return self.request("POST", path, json=body)

    def put(self, path, **body):
        return self.request("PUT", path, json=body)

    def patch(self, path, **body):
        return self.request("PATCH", path, json=body)

    def upload(self, content, filename="pool.csv", path="/pools", vectors=None, **options):
        files = {"file": (filename, content)} | ({"vectors": ("v.npy", vectors)} if vectors else {})
        if "probabilities" in options:
            files["probabilities"] = ("p.npy", options.pop("probabilities"))
        return self.request("POST", path, files=files, data=options)

    def pool(self, pool):
        return ok(self.get(f"/pools/{pool}"))

    def prepared(self, pool, seconds=120):
        """The pool object, once its preparation has ended either way."""
        return until(lambda: (p := self.pool(pool))["status"] != "preparing" and p, seconds)

    def create(self, content, **options):
        """Upload a pool, wait until it is ready, and return its id."""
        pool = self.prepared(ok(self.upload(content, **options))["id"])
        assert pool["status"] == "ready", pool["error"]
        return pool["id"]

    def annotator(self, name, *pools):
        user = ok(self.post("/users", name=name, role="annotator", pools=list(pools)))
        return Client(self.http, user["token"], user)

    def ask(self, pool, count=1):
        """The response to a request for queries, once the learner is not computing."""

        def settled():
            result = ok(self.post(f"/pools/{pool}/queries", count=count))
            return result["waiting"] != "computing" and result

        return until(settled)

    def take(self, pool, count=1):
        return self.ask(pool, count)["queries"]

    def answer(self, query, label=None, **body):
        if isinstance(label, list):
            body["labels"] = label
        elif label:
            body["label"] = label
        return self.put(f"/queries/{query['id']}/answer", **body)

    def undo(self, query, **params):
        return self.delete(f"/queries/{query['id']}/answer", **params)

    def label(self, pool, truth, count=None):
        """Answer from `truth` up to `count` times, or until nothing is asked. Returns the rows."""
        rows = []
        while len(rows) != count and (queries := self.take(pool)):
            rows.append(row := queries[0]["row"])
            ok(self.answer(queries[0], truth[row]))
        return rows

    def export(self, pool, **params):
        ok(response := self.get(f"/pools/{pool}/export.csv", **params))
        return records(response.content)


def records(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
