"""A stranger checks a certificate from its evidence."""

import csv
import io
import json
import zipfile
from hashlib import sha256

import pandas
import pytest

from app.errors import Unverified
from tests.support.client import ok, refused
from tests.support.evidence import evidence_of, verify
from tests.support.prepared import prepared_once
from tests.support.samples import as_csv

LABELS = ["=1+1", "None", "07"]
NOTES = ["-a b", "N/A", "two\r\nlines", " é ", "TRUE", "x;y"]
ROWS = [
    [f"{n:03}", f"{n / 8:.4f}", NOTES[n % 6], f"2024-01-{n % 28 + 1:02}", LABELS[n % 3]]
    for n in range(60)
]
ROWS[59] = ROWS[58]
TRUTH = [LABELS[(n + (n % 5 == 0)) % 3] for n in range(60)]


@prepared_once
def pool(admin):
    content = as_csv(["code", "x", "note", "day", "known"], ROWS)
    options = {"label_column": "known", "feature_columns": ["x"], "labels": LABELS}
    pool = admin.create(content, annotators="fallible", strategy="random", **options)
    ok(admin.post(f"/pools/{pool}/audits", size=45))
    admin.label(pool, TRUTH)
    return pool


@pytest.fixture
def evidence(admin, pool):
    return evidence_of(admin, pool)


@pytest.fixture
def rows(admin, pool):
    return list(csv.reader(io.StringIO(admin.get(f"/pools/{pool}/export.csv").text, newline="")))


def files_of(evidence):
    with zipfile.ZipFile(io.BytesIO(evidence)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def forged(evidence, name, old, new, rehash):
    files = files_of(evidence)
    assert old in files[name]
    files[name] = files[name].replace(old, new, 1)
    if rehash and name != "terms.json":
        terms = json.loads(files["terms.json"])
        terms["sha256"][name] = sha256(files[name].encode()).hexdigest()
        files["terms.json"] = json.dumps(terms)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(f"unpacked/{name}", content)
    return packed.getvalue()


def test_every_form_of_the_export_passes(admin, pool, evidence, tmp_path):
    report = ok(admin.get("/audits/1"))
    assert report["labeling_hash"] == sha256(files_of(evidence)["frozen.csv"].encode()).hexdigest()
    said = verify(tmp_path, evidence)
    assert f"{report['certificate']['wrong_at_most']} of 60 rows" in said
    assert "No export" in said and report["labeling_hash"] in said
    assert ok(admin.get("/audits/1"))["evidence_hashes"] == [said.split()[-1]]
    assert said.split()[-1] == sha256(files_of(evidence)["terms.json"].encode()).hexdigest()
    for form in ("export.csv", "export.csv?verbatim=true", "export.jsonl", "export.xlsx"):
        export = admin.request("GET", f"/pools/{pool}/{form}").content
        assert "exactly" in verify(tmp_path, evidence, export, form.partition("?")[0])


def test_an_export_that_was_sorted_and_saved_again_passes(evidence, rows, tmp_path):
    content = io.BytesIO(as_csv(rows[0], rows[1:]))
    frame = pandas.read_csv(content, dtype={"final_label": str}, parse_dates=["day"])
    frame = frame.fillna({"final_label": "None"})  # A label that pandas drops is a changed label.
    frame = frame.sort_values(["final_label", "note"])
    european = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "index": False}
    for saved in (
        frame[frame.columns[::-1]].to_csv().encode(),
        frame.to_csv(**european).encode("utf-16"),
        frame.to_parquet(),
    ):
        assert "exactly" in verify(tmp_path, evidence, saved)


def test_columns_without_a_name_of_their_own_are_found_behind_an_index(admin, tmp_path):
    rows = [[n, n % 7, f"{n}a", f"{n}b", "ab"[n % 2]] for n in range(12)]
    content = as_csv(["x", "x", "", "column_1", "known"], rows)
    pool = admin.create(content, label_column="known", header_row=1, strategy="random")
    ok(admin.post(f"/pools/{pool}/audits", size=1))
    admin.label(pool, "ab" * 6)
    frame = pandas.read_csv(io.BytesIO(admin.get(f"/pools/{pool}/export.csv").content))
    assert "exactly" in verify(tmp_path, evidence_of(admin, pool), frame[::-1].to_csv().encode())


def swap_labels(rows):
    at = next(at for at, row in enumerate(rows) if at > 1 and row[5] != rows[1][5])
    rows[1][5], rows[at][5] = rows[at][5], rows[1][5]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (swap_labels, "changed label in 2 rows. The first is row 0"),
        (lambda rows: rows[8].__setitem__(5, ""), "changed label in 1 row. The first is row 7"),
        (lambda rows: rows.pop(4), "missing 1 row. The first is row 3"),
        (lambda rows: rows.pop(), "missing 1 row. The first is row 58"),
        (lambda rows: rows.append(rows[1]), "1 row more"),
        (lambda rows: rows[3].__setitem__(1, "9"), 'changed cells in 1 row, in the column "x"'),
        (lambda rows: [row.pop(5) for row in rows], 'no column "final_label"'),
    ],
)
def test_a_changed_export_fails_with_the_reason(evidence, rows, tmp_path, change, reason):
    change(rows)
    with pytest.raises(Unverified, match=reason):
        verify(tmp_path, evidence, as_csv(rows[0], rows[1:]))


def test_forged_evidence_fails_with_the_reason(evidence, tmp_path):
    files = files_of(evidence)
    draws = [line.split(",") for line in files["draws.csv"].splitlines()[1:46]]
    wrong = next(draw for draw in draws if draw[3] == "wrong")
    agreed = next(draw for draw in draws if draw[3] == "agreed")
    answers = {line.split(",")[0]: line for line in files["answers.csv"].splitlines()[::-1]}
    labels = files["labels.csv"].splitlines()[1:]
    terms = json.loads(files["terms.json"])

    def with_cell(line, at, cell):
        cells = line.split(",")
        return f"\n{line}", "\n" + ",".join([*cells[:at], cell, *cells[at + 1 :]])

    frozen, untouched = labels[int(wrong[1])].split(",")[2], labels[int(agreed[1])]
    another = "07" if untouched.split(",")[3] != "07" else "None"
    most = f'"wrong_at_most": {terms["certificate"]["wrong_at_most"]}'
    for name, (old, new), rehash, reason in [
        ("answers.csv", with_cell(answers[wrong[1]], 4, frozen), True, f"Row {wrong[1]} counts as"),
        ("answers.csv", with_cell(answers[agreed[1]], 4, another), True, "its answers differ"),
        ("answers.csv", with_cell(answers[agreed[1]], 1, "77"), False, "answers.csv changed"),
        ("draws.csv", with_cell(",".join(wrong), 3, "agreed"), True, "its answers differ"),
        ("draws.csv", with_cell(",".join(agreed), 1, wrong[1]), True, "the seed gives"),
        ("labels.csv", with_cell(untouched, 3, another), True, f"label of row {agreed[1]} is not"),
        ("labels.csv", with_cell(untouched, 4, "on_trust"), True, "taken on trust"),
        ("labels.csv", (f"{labels[5]}\r\n", ""), True, "row 5 is missing"),
        ("frozen.csv", (",255\n", ",1\n"), True, "not those whose hash"),
        ("terms.json", (most, '"wrong_at_most": 1'), True, "says otherwise"),
        ("terms.json", ('"delta": 0.04', '"delta": 0.4'), True, "larger chance"),
        ("terms.json", ('"seed": ', '"seed": 1'), True, "the seed gives"),
        ("terms.json", ('"seed": ', '"sown": '), True, "seed is missing"),
    ]:
        with pytest.raises(Unverified, match=reason):
            verify(tmp_path, forged(evidence, name, old, new, rehash))
    with pytest.raises(Unverified, match="not a whole zip"):
        verify(tmp_path, evidence[:-40])


def test_the_evidence_follows_a_merge_and_ends_with_the_certificate(admin, pool, tmp_path):
    ok(admin.post(f"/pools/{pool}/labels/1/merge", into=2))
    export = admin.get(f"/pools/{pool}/export.csv").content
    assert "exactly" in verify(tmp_path, evidence_of(admin, pool), export)

    ok(admin.post(f"/pools/{pool}/labels", name="new"))
    assert "label was added" in refused(admin.get("/audits/1/evidence.zip"), 409)
