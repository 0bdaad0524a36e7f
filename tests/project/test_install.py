"""What users install runs the main job, far from this checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.samples import LABELS, blobs
from tests.support.server import Server

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.slow


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def source(tmp_path):
    """A copy of what a build needs."""
    for name in ("app", "migrations"):
        shutil.copytree(ROOT / name, tmp_path / "source" / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path / "source")
    return tmp_path / "source"


def wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test", "commit", "-m", "Test", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_labels_a_pool(package, source, tmp_path):
    target = tmp_path / "site"
    flags = "--no-deps", "--no-build-isolation", "--no-compile", "--target", target
    run(sys.executable, "-m", "pip", "install", *flags, package(source))
    shutil.rmtree(source)
    # With -S, no .pth file is read, so the dependencies are there but this checkout is not.
    server = Server(tmp_path / "elsewhere", command=(sys.executable, "-S", target / "bin/fewlabel"))
    server.environment["PYTHONPATH"] = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
    file, truth = blobs()

    with server:
        pool = server.admin.create(file, labels=LABELS, budget=20)
        server.admin.label(pool, truth)

        assert [row["final_label"] for row in server.admin.export(pool)] == truth
        page = server.http.get("/login").text
        stylesheet = re.search(r'href="([^"]+\.css)"', page)[1]
        assert server.http.get(stylesheet).headers["content-type"].startswith("text/css")
