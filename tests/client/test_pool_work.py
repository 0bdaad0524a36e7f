"""What an admin and an annotator do through the client."""

import io

import httpx2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import fewlabel
from app.cli import commands
from tests.support.client import records
from tests.support.samples import LABELS, blobs, pictures

CONTENT, TRUTH = blobs(60)
ROWS = [{name: float(cell) for name, cell in row.items()} for row in records(CONTENT)]


@pytest.fixture
def pool(client):
    return client.create_pool(ROWS, labels=LABELS, name="blobs")


def labels_of(rows):
    return [row["final_label"] for row in rows]


def test_a_file_is_labeled_to_a_certificate_and_taken_home(client, tmp_path):
    # With an audit in another pool, the id of this pool's audit differs from its number.
    (other := client.create_pool(ROWS, labels=LABELS)).bulk_label(range(60), "red")
    other.audit(5)
    (file := tmp_path / "points.csv").write_bytes(CONTENT)
    pool = client.create_pool(file, labels=LABELS, target_error=0.2)
    assert (pool.done, pool.certificate) == (None, None)
    with pytest.raises(fewlabel.Error, match="no certificate yet"):
        pool.download("evidence.zip", tmp_path)

    for query in pool.queries():
        assert query.fields == records(CONTENT)[query.row]
        query.answer(TRUTH[query.row])

    pool.wait(timeout=0)
    certificate = pool.certificate
    assert (pool.done, certificate.annotators, certificate.rows) == ("certified", "fallible", 60)
    assert certificate.error_bound <= 0.2
    assert labels_of(records(pool.export(tmp_path / "out.CSV").read_bytes())) == TRUTH
    files = pool.download("evidence.zip", tmp_path), tmp_path / "out.CSV"
    verified = CliRunner().invoke(commands, ["verify", *map(str, files)])
    assert verified.exit_code == 0, verified.output
    assert labels_of(pool.predict([{"x": 12, "y": 0}, {"x": 0, "y": 12}])) == ["green", "blue"]
    assert labels_of(records(pool.predict(file, tmp_path / "new.csv").read_bytes())) == TRUTH
    with pytest.raises(ValueError, match="names no format"):
        pool.export(tmp_path / "out.txt")


def test_an_annotator_corrects_skips_and_undoes(client, url, pool):
    user = client.add_user("Ann", pools=[pool])
    with fewlabel.Client(f"{url}/api/v1/", user["token"] + "\n") as ann:
        own = ann.pool("blobs")
        queries = own.queries()
        (first := next(queries)).answer("red")
        first.answer("blue")
        (second := next(queries)).skip("unclear")
        assert [(it.row, label) for it, label in own.history()] == [
            (second.row, None),
            (first.row, "blue"),
        ]

        copy = next(query for query, _ in own.history() if query.id == first.id)
        first.undo()
        with pytest.raises(fewlabel.Error) as stale:
            copy.answer("green")
        assert (stale.value.status, stale.value.reason) == (409, "changed")
        assert next(queries).id == first.id
        first.release()
        assert pool.info["answers"] == 0

        with pytest.raises(fewlabel.Error) as forbidden:
            own.delete()
        assert forbidden.value.status == 403


def test_an_admin_edits_labels_rows_and_options(client, pool):
    pool.add_label("pink", "A pale red")
    pool.bulk_label(np.array([0, 1, 2]), "pink")
    pool.bulk_label([2], None)
    pool.rule(3, "pink")
    pool.rule(4, "pink")
    pool.rule(4, None)
    pool.rename_label("RED", "crimson")
    pool.merge_label("pink", into="crimson")
    pool.update(budget=9, name="renamed")
    pool.append([{"x": 0.5, "y": 0.5}])
    pool.update(probabilities=np.full((61, 3), 1 / 3))

    assert pool.labels == ["crimson", "green", "blue"]
    assert [(it["row"], it["label"]) for it in pool.rows(source="bulk")] == [
        (0, "crimson"),
        (1, "crimson"),
    ]
    assert [it["row"] for it in pool.rows(label="crimson", source="human")] == [3]
    info = client.pool(pool.id).info
    assert (info["name"], info["rows"], info["options"]["budget"]) == ("renamed", 61, 9)
    assert [it["predicted"] for it in info["predictors"]] == [61]
    assert len(client.request("GET", f"/pools/{pool.id}/shares")["items"]) == 3
    with pytest.raises(TypeError, match="flatnonzero"):
        pool.bulk_label(np.array([True, False]), "green")
    pool.delete()
    assert client.pools() == []


def test_an_archive_becomes_a_pool_with_the_same_export(client, pool, tmp_path):
    pool.rule(0, "blue")
    copy = client.import_archive(pool.download("archive.zip", tmp_path))
    assert copy.id != pool.id
    assert copy.to_records() == pool.to_records()


def test_a_list_is_read_past_its_first_page(client):
    pool = client.create_pool(np.arange(260.0).reshape(130, 2), labels=LABELS)
    assert [it["row"] for it in pool.rows()] == list(range(130))


def test_errors_carry_the_server_s_detail(client, url, pool):
    with pytest.raises(fewlabel.Error, match="target_eror") as unknown:
        client.create_pool(ROWS, labels=LABELS, target_eror=0.05)
    assert (unknown.value.status, unknown.value.detail) == (422, str(unknown.value))
    with pytest.raises(fewlabel.Error, match="purple"):
        next(pool.queries()).answer("purple")
    with pytest.raises(fewlabel.Error, match="no pool named 'other'"):
        client.pool("other")
    with fewlabel.Client(url, "wrong") as stranger, pytest.raises(fewlabel.Error) as refused:
        stranger.pools()
    assert refused.value.status == 401
    client.close()
    with pytest.raises(fewlabel.Error, match="closed"):
        pool.delete()


def test_no_loop_and_no_wait_goes_on_for_ever(client, url, pool):
    with pytest.raises(fewlabel.Error, match=r"Call answer\(\) or skip\(\)"):
        list(pool.queries())
    with pytest.raises(TimeoutError):
        pool.wait(timeout=0.01)

    pool.update(budget=1)  # The admin holds a query, which takes the whole budget.
    with (
        fewlabel.Client(url, client.add_user("Ann", pools=pool)["token"]) as ann,
        pytest.raises(TimeoutError, match="others"),
    ):
        next(ann.pool(pool.id).queries(timeout=0.01))


def test_known_labels_are_checked_unless_that_does_not_fit(client):
    rows = [row | {"known": label} for row, label in zip(ROWS, TRUTH, strict=True)]

    def checks(**options):
        pool = client.create_pool(rows, label_column="known", wait=False, **options)
        return pool.info["options"]["check_imported"]

    assert checks() is True
    assert [checks(check_imported=False), checks(strategy="dh"), checks(find="red")] == [False] * 3
    assert client.preview(rows, label_column="known")["known_rows"] == 60


def test_a_query_has_its_picture(client, tmp_path):
    (file := tmp_path / "pictures.zip").write_bytes(pictures(6, (8, 8)))
    query = next(client.create_pool(file, labels=LABELS, encoder="pixels").queries())

    red = Image.open(io.BytesIO(query.image())).convert("RGB").getpixel((0, 0))[0]
    assert red == pytest.approx(255 * query.row // 6, abs=3)


def test_the_url_logs_a_browser_in_and_opens_the_labeling_page(pool):
    with httpx2.Client(follow_redirects=True, trust_env=False) as browser:
        page = browser.get(pool.url)
    assert (page.status_code, page.url.path) == (200, f"/pools/{pool.id}/label")
