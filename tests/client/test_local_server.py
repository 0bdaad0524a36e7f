"""`import fewlabel` and `fewlabel.local()`, in processes of their own."""

import subprocess
import sys
from pathlib import Path

import filelock
import pytest

import fewlabel

ROOT = Path(__file__).parents[2]
TWO_CLIENTS = """
client = fewlabel.local(sys.argv[1])
with fewlabel.local(sys.argv[1]) as again:
    assert again.url == client.url
assert client.pools() == []
print(flush=True)
input()
"""


def python(program):
    return [sys.executable, "-c", f"import sys, fewlabel\n{program}"]


def test_the_import_loads_only_the_standard_library():
    program = "print(*{name.partition('.')[0] for name in sys.modules})"
    command = python(program)
    command.insert(1, "-S")
    loaded = subprocess.check_output(command, cwd=ROOT, text=True).split()
    assert set(loaded) - sys.stdlib_module_names == {"__main__", "fewlabel"}


@pytest.mark.slow
def test_a_server_is_its_folder_s_own_and_never_outlives_its_program(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWLABEL_DATABASE_URL", f"sqlite:///{tmp_path}/another.db")
    folder = tmp_path / "my földer"
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([*python(TWO_CLIENTS), folder], cwd=ROOT, **pipes) as first:
        assert first.stdout.readline() == b"\n"
        with pytest.raises(fewlabel.Error, match=r"did not start.*[Aa]nother"):
            fewlabel.local(folder)
        first.kill()
    (lock,) = folder.glob("*.lock")
    with filelock.FileLock(lock, timeout=60):
        assert not (tmp_path / "another.db").exists()
