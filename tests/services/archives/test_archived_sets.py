"""The archive of a pool whose rows have several labels."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest

from app.learners import events
from app.store.stored_events import decoded, encoded
from tests.services.archives.formats.make import sets
from tests.services.archives.test_moving_a_pool import as_imported, export_of
from tests.services.archives.test_refused_archives import cause, replaced
from tests.support.archives import answer_log, archive_of, files_of, imported, saved, sealed
from tests.support.client import ok
from tests.support.samples import LABELS, tagged

FILES = files_of(saved("sets"))


def test_a_pool_with_a_later_label_and_a_merge_gives_the_same_export_and_goes_on(origin, admin):
    pool = sets(origin, origin.annotator("Ann"), origin.annotator("Bob"))

    moved = imported(admin, archive_of(origin, pool))

    assert export_of(admin, moved) == export_of(origin, pool)
    assert answer_log(admin, moved) == as_imported(answer_log(origin, pool))
    for field in ("labels", "labeled", "answers", "certificate"):
        assert admin.pool(moved)[field] == origin.pool(pool)[field]
    # A ruling that is taken back has the row's older answers read again from their queries.
    row = next(line["row"] for line in answer_log(origin, pool) if line["user"] == "Ann")
    for server, its in ((origin, pool), (admin, moved)):
        ok(server.put(f"/pools/{its}/rows/{row}/label", labels=["pink"]))
        ok(server.delete(f"/pools/{its}/rows/{row}/label"))
    assert admin.export(moved, labeling="latest") == origin.export(pool, labeling="latest")


def test_a_late_answer_that_knew_only_a_part_of_a_merged_label_is_sound(admin):
    pool = admin.create(tagged(8)[0], labels=LABELS, multi_label=True)
    (query,) = admin.take(pool)
    ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    ok(admin.post(f"/pools/{pool}/labels/4/merge", into=1))
    ok(admin.answer(query, ["red"], newest_label_id=3))
    assert export_of(admin, imported(admin, archive_of(admin, pool))) == export_of(admin, pool)


def with_event(kind, **changes):
    """The files, with these fields of the log's first such event changed by these functions."""
    log, entries = io.BytesIO(FILES["log.records"]), []
    for line in map(json.loads, iter(log.readline, b"")):
        size = line.pop("bytes", 0)
        arrays = log.read(size + 1)[:-1] if size else None
        event = decoded(line["kind"], line["version"], line["data"], arrays)
        if isinstance(event, kind):
            event = replace(event, **{n: f(getattr(event, n)) for n, f in changes.items()})
            kind = ()
        entry = encoded(event)
        arrays = entry.pop("arrays") or b""
        entries += [json.dumps(line | entry | {"bytes": len(arrays)}).encode(), arrays]
    return FILES | {"log.records": b"".join(each + b"\n" for each in entries if each)}


def with_query(**fields):
    first, rest = FILES["queries.jsonl"].split(b"\n", 1)
    return FILES | {"queries.jsonl": json.dumps(json.loads(first) | fields).encode() + b"\n" + rest}


NO_SUCH, REPLAY = "label that there is not", "log cannot be replayed"
DAMAGE = {
    "an unknown id": (with_query(label_ids="1 9"), NO_SUCH),
    "ids that are no numbers": (with_query(label_ids="red"), "record 1 of queries.jsonl"),
    "no newest id": (with_query(newest_label_id=None), NO_SUCH),
    "a newest id to come": (with_query(newest_label_id=5), NO_SUCH),
    "one label too": (with_query(label_id=1), NO_SUCH),
    "another set": (with_query(label_ids="4", newest_label_id=4), "not those of its log"),
    "other options": (
        replaced("pool.json", b'"multi_label":true', b'"multi_label":false', FILES),
        "differ in whether",
    ),
    "yes and no": (with_event(events.Imported, sets=lambda sets: sets | 1), REPLAY),
    "a ninth label": (with_event(events.SetsListed, sets=lambda sets: np.tile(sets, 2)), REPLAY),
    "a set twice": (with_event(events.SetsListed, sets=lambda sets: sets[[0, 0]]), REPLAY),
    "an unnamed label": (
        with_event(events.Imported, sets=lambda sets: sets | np.uint8([[128], [0]])),
        REPLAY,
    ),
    "an imported set is gone": (with_event(events.Imported, sets=lambda sets: sets[:-1]), REPLAY),
    "too few bulk sets": (with_event(events.BulkLabeled, label=lambda sets: sets[:1]), REPLAY),
    "an unlisted answer": (with_event(events.Answered, label=lambda _: 99), REPLAY),
}


@pytest.mark.parametrize("fault", DAMAGE)
def test_damaged_sets_are_refused(fault, tmp_path):
    files, why = DAMAGE[fault]
    said = cause(tmp_path, sealed(files))
    assert said.startswith("The archive is damaged: ") and why in said


def test_a_log_that_was_only_written_again_is_sound(admin):
    assert admin.pool(imported(admin, sealed(with_event(events.SetsListed))))["rows"] == 32
