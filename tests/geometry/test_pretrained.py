"""How model files are found, against a small stand-in for the Hugging Face Hub on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from app.geometry.inputs import IMAGE_MODEL, TEXT_MODEL
from app.geometry.pretrained import REVISIONS, ModelUnavailable, loading, model_file, pinned
from app.geometry.text_models import ONNX_FILES, text_model

NEWEST = "1" * 40


class Hub(BaseHTTPRequestHandler):
    """Every model has `onnx/model.onnx` and no other file. The file holds its own commit."""

    def do_HEAD(self):
        self.server.seen.append((self.path, self.headers["User-Agent"]))
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        commit = NEWEST if revision == "main" else revision
        self.send_response(200 if name == "onnx/model.onnx" else 404)
        self.send_header(
            "X-Error-Code", "RepoNotFound" if "wrong" in self.path else "EntryNotFound"
        )
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(commit.encode()).hexdigest())
        self.send_header("Content-Length", str(len(commit)))
        self.end_headers()
        return commit

    def do_GET(self):
        self.wfile.write(self.do_HEAD().encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def switch_off(hub):
    hub.shutdown()
    hub.server_close()


def test_a_downloaded_model_without_8_bit_weights_needs_no_network(hub):
    downloaded = model_file("some/model", ONNX_FILES)
    assert downloaded.read_text() == NEWEST
    switch_off(hub)
    assert model_file("some/model", ONNX_FILES) == downloaded


@pytest.mark.parametrize("model", [TEXT_MODEL, IMAGE_MODEL])
def test_a_default_model_comes_from_its_pinned_commit(hub, model):
    assert model_file(model, ONNX_FILES).read_text() == REVISIONS[model]
    assert all(f"/resolve/{REVISIONS[model]}/" in path for path, _ in hub.seen)
    switch_off(hub)
    assert model_file(model, ONNX_FILES).read_text() == REVISIONS[model]


def test_a_pinned_model_stays_at_its_commit_when_the_hub_moves_on(hub, tmp_path):
    older = "2" * 40
    assert model_file(f"some/model@{older}", ONNX_FILES).read_text() == older
    assert pinned("some/model", ["onnx/model.onnx"]) == f"some/model@{NEWEST}"
    switch_off(hub)
    assert model_file(f"some/model@{older}", ONNX_FILES).read_text() == older


def test_a_wrong_name_is_refused_after_one_request(hub):
    with pytest.raises(ModelUnavailable, match=r"no such model.*Check the name"):
        text_model("some/wrong")
    assert len(hub.seen) == 1


def test_a_model_that_lacks_a_file_is_told_so(hub):
    with (
        pytest.raises(ModelUnavailable, match=r"some/model .* it has no tokenizer\.json"),
        loading("text", "some/model"),
    ):
        model_file("some/model", ["tokenizer.json"])


def test_a_hub_out_of_reach_is_not_retried(hub, monkeypatch):
    switch_off(hub)
    monkeypatch.setattr("time.sleep", lambda seconds: pytest.fail("It waited to try again."))
    with (
        pytest.raises(ModelUnavailable, match=r"refused.*FEWLABEL_TEXT_MODEL"),
        loading("text", "some/model"),
    ):
        model_file("some/model", ["tokenizer.json"])


@pytest.mark.slow
@pytest.mark.torch
def test_the_hub_is_told_nothing_about_the_machine(hub, tmp_path):
    script = "from app.geometry.text_models import text_model; text_model('some/model')"
    own = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", script], env=os.environ | own, capture_output=True)
    (path, agent), *_ = hub.seen
    assert path == "/some/model/resolve/main/tokenizer.json"
    # With telemetry on, the header also names the version of torch, if that is installed.
    assert [part.partition("/")[0] for part in agent.split("; ")] == ["unknown", "hf_hub", "python"]
