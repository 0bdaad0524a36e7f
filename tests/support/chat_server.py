"""A stand-in for an OpenAI-compatible chat endpoint on loopback, and a pool for it to label."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from tests.support.samples import LABELS, as_csv, as_npy

KEY = "sk-Qx7vJz3WkY9pLm2R"
HANG_UP = object()


def notes(rows=30, first=0):
    """A file of texts that name their own label, the vectors of its rows, and those labels."""
    numbers = np.arange(first, first + rows)
    truth = [LABELS[number % 3] for number in numbers]
    cells = [
        [f"note {number} says that the wall is {label}", f"private {label}"]
        for number, label in zip(numbers, truth, strict=True)
    ]
    points = 12 * np.eye(3)[numbers % 3] + np.random.default_rng(first).normal(size=(rows, 3))
    return as_csv(["text", "private"], cells), as_npy(points), truth


def completion(content):
    message = {"role": "assistant", "content": content}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
    return 200, {}, {"object": "chat.completion", "choices": [choice], "usage": usage}


def error(status, message="No.", **headers):
    return status, headers, {"error": {"message": message, "type": "invalid_request_error"}}


def words_of(request):
    return json.loads(request["messages"][-1]["content"])["text"].split()


def right(request):
    return completion(json.dumps({"label": words_of(request)[-1]}))


class ChatServer(ThreadingHTTPServer):
    """`script` has the next replies, or functions that give them. After those, `usual` does."""

    def __init__(self):
        """It holds a port, but refuses connections until `listen` is called."""
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self.server_bind()
        self._is_listening = False
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.usual = [], right
        self.requests, self.paths, self.logins = [], [], []
        self.arrived, self.release = threading.Event(), threading.Event()

    def listen(self, poll_seconds=0.005):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(poll_seconds,)).start()
        self._is_listening = True
        return self

    def __exit__(self, *_):
        self.release.set()
        if self._is_listening:
            self.shutdown()
        self.server_close()

    @property
    def notes(self):
        """The number of the note in each request."""
        return [int(words_of(request)[1]) for request in self.requests]

    def held(self, request):
        """The right reply, once the test sets `release`."""
        self.arrived.set()
        self.release.wait(60)
        return right(request)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.paths.append(self.path)
        server.logins.append(self.headers["Authorization"])
        server.requests.append(request)
        reply = server.script.pop(0) if server.script else server.usual
        if reply is HANG_UP:
            return
        status, headers, body = reply(request) if callable(reply) else reply
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content_Length": len(content)} | headers).items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
