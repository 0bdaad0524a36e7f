"""What users install runs the main job, far from this checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.client import records
from tests.support.samples import blobs

ROOT = Path(__file__).parents[2]
PROGRAM = """
import glob, re, sys, fewlabel, filelock, httpx2

truth = sys.argv[1:]
with fewlabel.local("my-folder") as client:
    pool = client.create_pool("points.csv", labels=set(truth), target_error=0.3)
    for query in pool.queries():
        query.answer(truth[query.row])
    assert pool.certificate.error_bound <= 0.3
    pool.export("labeled.csv")

    browser = httpx2.Client(base_url=client.url, follow_redirects=True, trust_env=False)
    stylesheet = re.search(r'href="([^"]+[.]css)"', browser.get(pool.url).text)[1]
    assert browser.get(stylesheet).headers["content-type"].startswith("text/css")

(lock,) = glob.glob("my-folder/*.lock")
filelock.FileLock(lock).acquire(timeout=0)  # The server has stopped.
"""

pytestmark = pytest.mark.slow


def run(*command, cwd=None):
    apart = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=apart, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def source(tmp_path):
    """A copy of what a build needs."""
    for name in ("app", "fewlabel", "migrations"):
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


@pytest.mark.parametrize("package", [wheel, pytest.param(git_url, marks=pytest.mark.thorough)])
def test_an_installed_copy_certifies_a_pool(package, source, tmp_path):
    venv.create(environment := tmp_path / "environment", symlinks=True)
    (site,) = environment.glob("lib/*/site-packages")
    # The .pth files of that folder are not read, so the dependencies are there but no checkout is.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    flags = "--no-deps", "--no-build-isolation", "--no-compile", "--ignore-installed"
    run(environment / "bin/python", "-m", "pip", "install", *flags, package(source))
    shutil.rmtree(source)
    (folder := tmp_path / "elsewhere").mkdir()
    file, truth = blobs(45)
    (folder / "points.csv").write_bytes(file)
    (folder / "app.py").write_text("raise SystemExit('An app.py that is not ours was run.')")

    run(environment / "bin/python", "-c", PROGRAM, *truth, cwd=folder)

    assert [row["final_label"] for row in records((folder / "labeled.csv").read_bytes())] == truth
    assert (site / "fewlabel/py.typed").exists()
    assert "serve" in run(environment / "bin/fewlabel", "--help", cwd=folder)
