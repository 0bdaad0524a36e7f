"""Save small archives of synthetic pools in the current format. Every later release imports them.

python -m tests.services.archives.formats.make
"""

import json
import tempfile
from pathlib import Path

from app.services.archives.archive_format import FORMAT
from tests.store.test_migrate import kept
from tests.support.archives import FORMATS, answer_log, archive_of
from tests.support.chat_server import ChatServer, notes
from tests.support.client import ok, until
from tests.support.evidence import evidence_of
from tests.support.samples import LABELS, blobs, pictures, tagged
from tests.support.service import Service


def certified(admin, ann, bob):
    """Known labels, rechecks, and a certificate whose evidence has been handed out."""
    file, truth = blobs(90, known=3)
    options = {"label_column": "known", "target_error": 0.25, "annotators": "fallible"}
    pool = joined(admin, admin.create(file, labels=LABELS, **options), ann, bob)
    while ann.label(pool, truth, 5) + bob.label(pool, truth, 5):
        pass
    evidence_of(admin, pool)
    return pool


def texts(admin, ann, bob):
    """Second opinions, a skip, an undo, a ruling, bulk labels, a merge, an append and an audit."""
    file, _, truth = notes(40)
    pool = admin.create(file, labels=LABELS, encoder="tfidf", strategy="dh", overlap=1)
    ann.label(joined(admin, pool, ann, bob), truth, 4)
    bob.label(pool, ["blue"] * 40, 2)
    ok(ann.answer(ann.take(pool)[0], skip=True, note="=unclear, naïve"))
    ok(bob.answer(query := bob.take(pool)[0], "red"))
    ok(bob.undo(query))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[10, 11], label="red"))
    ok(admin.put(f"/pools/{pool}/rows/12/label", label="green"))
    ok(admin.post(f"/pools/{pool}/labels/2/merge", into=1))
    ok(admin.upload(notes(2, 40)[0], path=f"/pools/{pool}/rows"))
    admin.prepared(pool)
    ok(admin.post(f"/pools/{pool}/audits", size=8))
    ann.take(pool, 3)
    return pool


def llm(admin, ann, _bob):
    """The user's own vectors, and an LLM's replies."""
    file, vectors, truth = notes()
    pool = admin.create(file, labels=LABELS, vectors=vectors, ignore_columns="private", llm_rows=4)
    until(lambda: (work := admin.pool(pool)["llm"])["sent"] == 4 and not work["running"])
    ann.label(joined(admin, pool, ann), truth, 2)
    return pool


def images(admin, ann, _bob):
    pool = admin.create(pictures(6, (8, 8)), filename="p.zip", labels=LABELS, encoder="pixels")
    ann.label(joined(admin, pool, ann), ["blue"] * 3 + ["red"] * 3, 2)
    return pool


def sets(admin, ann, bob):
    """Sets: imported ones, "none", bulk changes, a later label, a merge, an audit."""
    file, truth = tagged(32)
    known = ["known", *("|".join(labels) for labels in truth[:4]), *[""] * 28]
    lines = zip(file.decode().splitlines(), known, strict=True)
    options = {"multi_label": True, "label_separator": "|", "label_column": "known", "overlap": 1}
    file = "".join(f"{line},{cell}\n" for line, cell in lines).encode()
    pool = joined(admin, admin.create(file, labels=LABELS, strategy="random", **options), ann, bob)
    ann.label(pool, truth, 6)
    bob.label(pool, [[]] * 32, 2)
    ok(bob.answer(bob.take(pool)[0], skip=True))
    ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[0, 10, 11], label="pink"))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[11], label="red", remove=True))
    ann.label(pool, truth, 3)
    ok(admin.post(f"/pools/{pool}/labels/2/merge", into=1))
    ok(admin.put(f"/pools/{pool}/rows/12/label", labels=["blue", "pink"]))
    ok(admin.post(f"/pools/{pool}/audits", size=3))
    ann.label(pool, truth, 3)
    return pool


def joined(admin, pool, *people):
    for person in people:
        ok(admin.patch(f"/users/{person.user['id']}", pools=[pool]))
    return pool


def main():
    with (
        ChatServer() as chat,
        tempfile.TemporaryDirectory() as folder,
        Service(Path(folder), llm_url=chat.listen().url, extra_views="none") as service,
    ):
        admin = service.admin
        people = admin.annotator("Ann"), admin.annotator("Bob")
        for build in (certified, texts, llm, images, sets):
            if (file := FORMATS / f"{FORMAT}-{build.__name__}.zip").exists():
                continue  # It stays as it was first saved.
            pool = build(admin, *people)
            certificate = admin.pool(pool)["certificate"]
            export = [kept(row, certificate) for row in admin.export(pool)]
            was = {"certificate": certificate, "export": export, "log": answer_log(admin, pool)}
            file.write_bytes(archive_of(admin, pool))
            file.with_suffix(".json").write_text(json.dumps(was) + "\n")


if __name__ == "__main__":
    main()
