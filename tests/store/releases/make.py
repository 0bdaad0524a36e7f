"""Save a small database of the current version, which every later one must open.

python -m tests.store.releases.make
"""

import gzip
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

from app.services.startup import backup
from tests.store.test_migrate import kept
from tests.support.client import ok, records
from tests.support.samples import LABELS, as_csv, blobs
from tests.support.service import Service

LOGIN = {"name": "annotator", "password": "fixture password"}


def fill(admin):
    """Pools that between them use every kind of record. Returns their ids and an annotator."""
    file, truth = blobs(60, known=3)
    texts = as_csv(["text"], [[f"{label} things, take {at}"] for at, label in enumerate(truth)])
    pools = [
        admin.create(file, labels=LABELS, label_column="known", target_error=0.2),
        admin.create(texts, labels=LABELS, encoder="tfidf", strategy="dh", overlap=1),
        admin.create(file, labels=LABELS, label_column="known", strategy="dhm"),
    ]
    person = admin.annotator(LOGIN["name"], *pools)
    invite = person.user["invite_url"].rpartition("/")[2]
    ok(person.post("/join", invite=invite, password=LOGIN["password"]))
    person.label(pools[0], truth)
    for pool in pools[1:]:
        person.label(pool, truth, 3)
        ok(person.answer(person.take(pool)[0], skip=True, note="unclear"))
        admin.label(pool, ["blue"] * 60, 2)
        ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[10, 11], label="red"))
        ok(admin.put(f"/pools/{pool}/rows/12/label", label="green"))
    ok(admin.post(f"/pools/{pools[1]}/labels/2/merge", into=1))
    ok(admin.upload(b"text\nmore red things\n", path=f"/pools/{pools[1]}/rows"))
    admin.prepared(pools[1])
    return pools, person


def main():
    stem = Path(__file__).with_name(version("fewlabel"))
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service:
        admin = service.admin
        pools, person = fill(admin)
        expected = {"login": LOGIN, "token": person.token, "pools": {}}
        for pool in pools:
            certificate = admin.pool(pool)["certificate"]
            expected["pools"][pool] = {
                "certificate": certificate,
                "export": [kept(row, certificate) for row in admin.export(pool)],
                "log": records(admin.get(f"/pools/{pool}/answers.csv").content),
            }
        backup(service.settings, copy := Path(folder) / "copy.db")
        Path(f"{stem}.db.gz").write_bytes(gzip.compress(copy.read_bytes()))
    Path(f"{stem}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
