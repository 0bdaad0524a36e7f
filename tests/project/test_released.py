"""What a release published keeps working, and no later change may edit it to make it so."""

from hashlib import sha256
from pathlib import Path

import pytest

from tests.support.programs import ALL_SPAM, labels_from

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PROGRAMS = sorted(HERE.glob("released_programs/*/*.txt"))


def test_the_released_files_are_as_they_were_released():
    """If this fails, restore the file and change the product. A new release only adds lines."""
    lines = (HERE / "released.sha256").read_text().splitlines()
    released = {ROOT / name: digest for digest, name in map(str.split, lines)}
    assert {file: sha256(file.read_bytes()).hexdigest() for file in released} == released
    assert {*PROGRAMS, *ROOT.glob("tests/store/releases/*.db.gz")} < released.keys()
    assert set(ROOT.glob("tests/services/archives/formats/*.zip")) < released.keys()
    assert set(ROOT.glob("tests/cli/released_models/*.zip")) < released.keys()


@pytest.mark.slow
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_released_program_still_labels_a_file(example_server, tmp_path, program):
    language = "sh" if ".sh" in program.suffixes else "python"
    assert labels_from(program.read_text(), language, example_server, tmp_path) == ALL_SPAM
