import json

import pytest

from app.definition.options import PoolOptions
from app.errors import Invalid
from app.geometry.inputs import no_progress
from app.services.pools.uploaded_file import Upload
from app.services.simulation.simulated_project import SimulatedProject
from app.settings import Settings
from tests.support.chat_server import completion, error, notes, right

FILE, VECTORS, TRUTH = notes()


@pytest.fixture
def prepare(tmp_path, chat):
    (file := tmp_path / "notes.csv").write_bytes(FILE.replace(b"private ", b""))
    (vectors := tmp_path / "notes.npy").write_bytes(VECTORS)
    upload, settings = Upload(file, file.name, vectors, tmp_path), Settings(llm_url=chat.url)
    return lambda **options: SimulatedProject.prepare(
        upload, "private", PoolOptions(budget=0, **options), settings, no_progress
    )


def test_all_runs_begin_with_the_same_replies_and_a_dying_endpoint_is_a_note(prepare, chat):
    chat.script, chat.usual = [completion("?"), *[right] * 5], error(503)
    project = prepare(llm_rows=10)
    runs = [project.run(seed, (), 0, 1, 0, print) for seed in (0, 1)]

    for run in runs:
        said = run.loop.history.ledger.hints.predictions["llm"].best
        found = {row: project.definition.labels.names[n] for row, n in enumerate(said) if n >= 0}
        assert found == {row: TRUTH[row] for row in chat.notes[1:6]}
    assert len(set(chat.notes)) == 7 and "private" not in json.dumps(chat.requests)
    assert project.warnings[-3] == "The LLM labeled 5 rows for 642 tokens."
    assert "status 503" in project.warnings[-1]


def test_the_llm_is_never_shown_the_truth(prepare):
    with pytest.raises(Invalid, match="the LLM must not see it"):
        prepare(llm_rows=10, display_columns=["text", "private"])
