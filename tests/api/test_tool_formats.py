"""Parquet, RIS and folders of pictures hold the labeling that the CSV export holds."""

import io

import numpy as np
import pyarrow.parquet as pq
import rispy
from PIL import Image

from tests.support.archives import files_of, imported, saved
from tests.support.client import ok, refused
from tests.support.evidence import evidence_of, verify
from tests.support.samples import as_npy
from tests.tables.test_tool_exports import features


def download(admin, pool, format, **options):
    ok(response := admin.get(f"/pools/{pool}/export.{format}", **options))
    return response


def test_parquet_has_the_certified_labels_and_the_details(admin, no_worker_processes, tmp_path):
    pool = imported(admin, saved("certified"))
    response = download(admin, pool, "parquet", details=True)
    assert "-certified.parquet" in response.headers["content-disposition"]
    table, rows = pq.read_table(io.BytesIO(response.content)), admin.export(pool, details=True)
    assert table.column_names == list(rows[0])
    for name in ("final_label", "machine_label"):
        classes = features(table)[name]["names"]
        assert [classes[n] for n in table[name].to_pylist()] == [row[name] for row in rows]
    last = table.column_names[-1]
    assert table[last].to_pylist() == [float(row[last]) for row in rows]
    assert "Verified" in verify(tmp_path, evidence_of(admin, pool), response.content, "a.parquet")
    assert "not come from a RIS file" in refused(admin.get(f"/pools/{pool}/export.ris"), 409)
    assert "no pictures" in refused(admin.get(f"/pools/{pool}/export.zip"), 409)


def test_the_folders_are_the_labels_of_the_table_beside_them(service, admin, no_worker_processes):
    pool = imported(admin, saved("images"))
    files = files_of(download(admin, pool, "zip").content)
    assert files.pop("export.csv") == download(admin, pool, "csv").content
    assert files == {
        f"{row['final_label']}/{at}-{row['path']}": admin.get(
            f"/pools/{pool}/rows/{at}/image"
        ).content
        for at, row in enumerate(admin.export(pool))
    }
    assert not list(service.context.scratch.iterdir())


def test_references_get_their_labels_as_keywords(admin, no_worker_processes):
    topics = ["cats purr", "dogs bark", "cats sleep all day", "dogs run in the park"]
    file = "".join(f"TY  - JOUR\nTI  - {topic}\nLB  - {topic[:3]}\nER  - \n" for topic in topics)
    pool = admin.create(file.encode(), label_column="label", encoder="tfidf")

    found = rispy.loads(download(admin, pool, "ris").text.replace("\r\n", "\n"))

    assert [each["keywords"] for each in found] == [[f"final_label: {it[:3]}"] for it in topics]


def test_rows_of_pixel_values_are_drawn(admin, no_worker_processes):
    pixels = np.random.default_rng(0).integers(0, 256, (12, 4, 4), np.uint8)
    pixels[0, 0, :2] = 0, 255
    pool = admin.create(as_npy(pixels), labels=["a", "b"], strategy="random")
    files = files_of(download(admin, pool, "zip").content)
    drawn = [Image.open(io.BytesIO(files[f"_unlabeled/{row:02}.png"])) for row in range(12)]
    assert np.array_equal(drawn, pixels)
