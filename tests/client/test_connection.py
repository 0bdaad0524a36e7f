"""Retries, downloads and progress, against a server that fails as it is told to."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import fewlabel
from fewlabel import connection, progress

POOL = {"id": 1, "name": "one", "status": "ready", "done": None}
QUERY = {"id": 5, "row": 0, "fields": [], "image_url": None, "revision": 3}
HANG_UP = None


def reply(status=200, body=POOL, **headers):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    usual = {"Content-Type": "application/json", "Content-Length": len(content)}
    return status, content, usual | {name.replace("_", "-"): it for name, it in headers.items()}


class Scripted(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, body))
        if (scripted := self.server.replies.pop(0)) is not HANG_UP:
            status, content, headers = scripted
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = respond


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.requests, server.replies, server.pauses = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr("tenacity.nap.time.sleep", server.pauses.append)
        (thread := threading.Thread(target=server.serve_forever, args=(0.01,))).start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def client(server):
    with fewlabel.Client(server.url, "token") as client:
        yield client


def test_a_read_is_retried_with_growing_pauses_and_then_given_up(server, client):
    server.replies = [HANG_UP, reply(502, b""), reply(429, Retry_After=7), reply()]
    assert client.pool(1).id == 1
    assert server.pauses == [0.25, 0.5, 7]

    server.replies = [reply(503, {"detail": "The disk is full."})] * connection.ATTEMPTS
    with pytest.raises(fewlabel.Error, match="The disk is full"):
        client.pool(1)
    assert server.replies == []


def test_an_answer_is_repeated_with_the_revision_that_it_builds_on(server, client):
    server.replies = [reply(), reply(body={"queries": [QUERY]}), HANG_UP]
    server.replies.append(reply(body={"revision": 4}))

    next(client.pool(1).queries()).answer("spam")

    bodies = [json.loads(body) for method, _, body in server.requests if method == "PUT"]
    assert bodies == [{"label": "spam", "revision": 3}] * 2


def test_an_answer_may_be_a_set_of_labels_or_a_new_label(server, client):
    server.replies = [reply(), reply(body={"queries": [QUERY]}), *[reply(body=QUERY)] * 4]
    query = next(client.pool(1).queries())

    query.answer({"b;c", 1})
    query.answer([])
    query.answer(new_label="refund")
    query.answer(["a"], new_label="refund")
    with pytest.raises(ValueError, match="None is not a label"):
        query.answer()

    assert [json.loads(body) for method, _, body in server.requests if method == "PUT"] == [
        {"labels": ["1", "b;c"], "revision": 3},
        {"labels": [], "revision": 3},
        {"new_label": "refund", "revision": 3},
        {"labels": ["a"], "new_label": "refund", "revision": 3},
    ]


@pytest.mark.parametrize(("is_multi", "expected"), [(False, "b"), (True, ["b"])])
def test_only_a_pool_with_sets_of_labels_gives_lists(server, client, is_multi, expected):
    pool = POOL | {"options": {"multi_label": is_multi}, "labels": [{"id": 2, "name": "b"}]}
    page = {"items": [QUERY | {"label_id": 2, "label_ids": [2]}], "next_cursor": None}
    server.replies = [reply(), reply(body=pool), reply(body=page), reply(body=pool)]

    assert [label for _, label in client.pool(1).history()] == [expected]


@pytest.mark.parametrize("failure", [HANG_UP, reply(504, b"")])
def test_an_upload_is_sent_again_only_if_it_was_surely_refused(server, client, failure):
    server.replies = [reply(429), failure, reply()]

    with pytest.raises(fewlabel.Error, match="may have done it all the same"):
        client.create_pool(["a text"], labels=["a", "b"])

    assert [b'{"text": "a text"}' in body for *_, body in server.requests] == [True, True]


def test_a_download_that_breaks_off_leaves_the_old_file(server, client, tmp_path):
    (file := tmp_path / "labeled.csv").write_text("old")
    broken = reply(body=b"half of it", Content_Length=100)
    server.replies = [reply(), reply(), *[broken] * connection.ATTEMPTS]
    pool = client.pool(1)

    with pytest.raises(fewlabel.Error, match="broke"):
        pool.export(file)
    assert [it.read_text() for it in tmp_path.iterdir()] == ["old"]

    server.replies = [reply(), broken, reply(body=b"new")]
    assert pool.export(file).read_text() == "new"


def test_a_reply_from_something_else_is_named_and_not_followed(server, client):
    server.replies = [reply(body=b"<form>", Content_Type="text/html")]
    with pytest.raises(fewlabel.Error, match="not fewlabel's"):
        client.pools()
    server.replies = [reply(301, b"", Location="/moved")]
    with pytest.raises(fewlabel.Error, match="redirects to /moved"):
        client.pools()
    with pytest.raises(ValueError, match="must be like /pools"):
        client.request("GET", f"{server.url}/pools")
    with pytest.raises(ValueError, match="must be like http"):
        fewlabel.Client(server.url.removeprefix("http://"), "token")
    assert len(server.requests) == 2


def test_a_failed_preparation_ends_the_wait_with_its_cause(server, client):
    server.replies = [reply(), reply(body=POOL | {"status": "failed", "error": "No memory."})]
    with pytest.raises(fewlabel.Error, match=r"could not be prepared\. No memory"):
        client.pool(1).wait()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_is_shown_progress(server, client, monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    preparing = {"status": "preparing", "progress": {"stage": "Reading\x1b", "fraction": 0.5}}
    server.replies = [reply(), reply(body=POOL | preparing), reply()]

    client.pool(1).wait("ready")

    line = "[##########          ]  50% Reading "
    shown = f"\r\r{line}\r{' ' * len(line)}\r"
    assert capsys.readouterr() == ("", shown if is_terminal else "")
