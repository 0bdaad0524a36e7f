"""Files that a spreadsheet, a word processor, pandas or a zip program has saved again."""

import io
import zipfile

import pandas
import pytest

from app.definition.options import FileOptions
from app.errors import Invalid
from app.limits import Limits
from app.services.pools.uploaded_file import Upload, parse
from app.services.simulation.vote_file import read_votes
from app.tables.repacked_zips import files_beside
from tests.support.archives import zip_of
from tests.tables.sample_files import ris

SALES = "item;price;count\npear;1,5;2\nleek;2,25;3\nplum;4;1\nkale;1,25;7\n"


@pytest.mark.parametrize(
    "end",
    [
        ";9;13\n",
        "All shops;9,00 €;\n",
        "Total (4 items):;;\n",
        "Gesamtergebnis;10;14\n",
        "Total;9;13\nAverage;2,25;3,25\nSource: the till;;\n",
    ],
)
def test_a_row_of_totals_is_kept_and_named(upload, end):
    read = upload(SALES + end)
    assert read.table.rows == 4 + end.count("\n")
    assert "Line 6 looks like a row of totals" in read.warnings


@pytest.mark.parametrize("end", ["Total disaster;3;1\n", ";9;12\n", "Sum;;\nfig;2;2\n"])
def test_other_last_rows_are_not_taken_for_totals(upload, end):
    assert "totals" not in upload(SALES + end).warnings


@pytest.mark.parametrize("twin", ["spam.", "ｓｐａｍ", "\x1b[32mspam\x1b[0m", "spam\0", "'spam'"])
def test_labels_that_only_a_slip_tells_apart_are_named(upload, twin):
    read = upload("text,label\nbuy it now,spam\nsee you soon,ham\n")
    (warning,) = read.layout(["ham", "spam", twin], label_column="label").warnings
    assert warning.startswith('The labels "spam", ') and "merge" in warning


def test_signs_tell_labels_apart(upload):
    read = upload("text,label\nint main,C\nusing std,C++\n")
    assert read.layout(["C", "C++", "C#", ".", ","], label_column="label").warnings == []


def test_an_export_with_retitled_columns_is_neither_learned_from_nor_shown(upload):
    read = upload("text,Final Label,Label Source,Label Confidence\n" + "hi you,a,human,0.9\n" * 3)
    columns = read.layout().columns
    assert [it.name for it in columns if it.shown or it.role == "feature"] == ["text"]


@pytest.mark.parametrize(("tag", "dashed"), [("AB  - ", "AB  – "), ("  - ", "  — ")])
def test_ris_with_dashes_for_hyphens_reads_the_same(upload, tag, dashed):
    assert upload(ris(3).replace(tag, dashed), "a.txt").grid == upload(ris(3), "a.ris").grid


def test_an_index_that_pandas_left_out_of_a_parquet_file_is_named(upload):
    frame = pandas.DataFrame({"x": [1.5, 2.5]}, pandas.RangeIndex(7, 9, name="ticket"))
    assert 'The index "ticket" is not among' in upload(frame.to_parquet(), "a.parquet").warnings
    whole = upload(frame.to_parquet(index=True), "a.parquet")
    assert (whole.grid, whole.warnings) == ([["x", "ticket"], ["1.5", "7"], ["2.5", "8"]], "")


def test_a_zip_that_was_made_again_is_read_from_its_manifest_s_folder():
    def files(*names):
        with zipfile.ZipFile(io.BytesIO(zip_of({name: name for name in names}))) as zipped:
            return {at: zipped.read(it) for at, it in files_beside(zipped, "m", "model").items()}

    assert files("x\\m", "x\\a\\b", "y") == {"m": b"x\\m", "a/b": b"x\\a\\b"}
    with pytest.raises(Invalid, match='more than one model, in "old/", "new/"'):
        files("old/m", "new/m")


@pytest.mark.parametrize(
    ("names", "cure"),
    [
        ("model.json card.txt", "predict"),
        ("manifest.json pool.json log.records", "Import"),
    ],
)
def test_a_model_or_an_archive_in_a_folder_is_refused_as_what_it_is(upload, names, cure):
    with pytest.raises(Invalid, match=cure):
        upload(zip_of({f"folder/{name}": "1" for name in names.split()}), "a.zip")


@pytest.fixture
def votes(tmp_path):
    """Reads votes for the rows 1, 2 and 3."""
    (file := tmp_path / "rows.csv").write_text("id,x\n1,0.5\n2,0.7\n3,0.1\n")
    pool = parse(Upload(file, file.name, None, tmp_path), FileOptions(), Limits())

    def read(content):
        (path := tmp_path / "votes.csv").write_text(content)
        counts, warnings = read_votes(path, pool, ["a", "b"], Limits())
        return counts.tolist(), warnings

    return read


def test_votes_go_by_their_file_s_decimal_mark_and_its_doubts_are_passed_on(votes):
    counts, (warning,) = votes("id;a;b\n1;1.021;2\n2;3;4\n3;5;6\n")
    assert counts == [[1021, 2], [3, 4], [5, 6]]
    assert "votes.csv" in warning and "read as thousands" in warning


def test_votes_match_ids_that_pandas_wrote_as_floats(votes):
    assert votes("id,a,b\n3.0,5,6\n1.0,1,2\n2.0,3,4\n") == ([[1, 2], [3, 4], [5, 6]], [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,a,b\n3,5,6\n1,1,2\n1,3,4\n", 'row 1, the votes have "3" under "id"'),
        ("a,b,A\n1,2,3\n1,2,4\n1,2,5\n", 'two columns for "a"'),
        ("", "The votes cannot be used. The file is empty"),
    ],
)
def test_votes_that_could_land_on_the_wrong_row_or_label_are_refused(votes, content, cause):
    with pytest.raises(Invalid, match=cause):
        votes(content)
