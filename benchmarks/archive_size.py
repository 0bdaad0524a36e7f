"""Take a large pool through three real servers, with a kill in mid-import.

    python -m benchmarks.archive_size [--rows 1000000]
    scripts/with-postgres python -m benchmarks.archive_size    # the second on PostgreSQL

The rows are synthetic (seed 0), and are uploaded as any file is. To save the minutes of their
preparation, they are copies of 10,000 rows: those are prepared, and their arrays repeated, which
gives each array its true size. Linux only, since it reads /proc.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sqlalchemy import func, select

from app.geometry.geometry import Geometry
from app.geometry.prepare import prepare
from app.geometry.tree import Tree
from app.store.database import Database
from app.store.schema import ArrayChunk, Base
from benchmarks.memory import resident_megabytes, step
from benchmarks.serving import CLASSES, texts, vectors
from tests.support.client import ADMIN_TOKEN, ok, until
from tests.support.databases import empty_database
from tests.support.samples import as_npy
from tests.support.server import Server
from tests.support.service import Service, without_workers

PREPARED, ANSWERS = 10_000, 300
BEARER = {"Authorization": f"Bearer {ADMIN_TOKEN}"}


def repeated(small, copies):
    """The geometry of so many copies of a pool. The copies' trees are joined one by one."""
    n, rows, children = small.rows, small.rows * copies, small.tree.children
    joins = [
        np.where(children < n, children + copy * n, children - n + rows + copy * (n - 1))
        for copy in range(copies)
    ]
    roots = [rows + (copy + 1) * (n - 1) - 1 for copy in range(copies)]
    for copy in range(1, copies):
        joins.append([[roots[-1] + copy - 1 if copy > 1 else roots[0], roots[copy]]])
    return Geometry(
        *(np.tile(part, (copies, 1)) for part in (small.points, small.smoothed, small.embedding)),
        sparse.block_diag([small.graph] * copies, "csr"),
        Tree.from_children(np.concatenate(joins)),
    )


def build(folder, copies):
    """Make pool 1, with a simulated annotator's answers. Returns the rows' labels."""

    def prepare_once(inputs, recipe, known, progress):
        first = replace(inputs, rows=PREPARED, vectors=inputs.vectors[:PREPARED])
        made = prepare(first, recipe, known[:PREPARED], progress)
        return replace(made, geometry=repeated(made.geometry, copies))

    (header, _, lines), (npy, truth) = texts(PREPARED).partition(b"\n"), vectors(PREPARED)
    (folder / "vectors.npy").write_bytes(npy)
    points = as_npy(np.tile(np.load(folder / "vectors.npy"), (copies, 1)))
    with pytest.MonkeyPatch.context() as patch, Service(folder / "data") as service:
        without_workers(patch)
        patch.setattr("app.geometry.prepare.prepare", prepare_once)
        file = header + b"\n" + lines * copies
        pool = ok(service.admin.upload(file, labels=CLASSES, vectors=points, seed=0))["id"]
        assert service.admin.prepared(pool, 3_600)["status"] == "ready"
        service.admin.annotator("Ann", pool).label(pool, truth * copies, ANSWERS)
    return truth * copies


def measured(what, server, work):
    """The server's memory is looked at every 50 ms, with that of its workers."""
    with step(what, server, resident_megabytes, 0.05):
        return work()


@contextmanager
def pieces_of(server, path):
    with server.http.stream("GET", f"/api/v1{path}", headers=BEARER) as response:
        yield response.raise_for_status().iter_bytes()


def download(server, pool, path):
    with pieces_of(server, f"/pools/{pool}/archive.zip") as pieces, path.open("wb") as file:
        file.writelines(pieces)


def send(server, path):
    with path.open("rb") as file:
        return ok(server.admin.upload(file, path.name, "/archives"))["id"]


def export_hash(server, pool):
    digest = sha256()
    with pieces_of(server, f"/pools/{pool}/export.csv") as pieces:
        for piece in pieces:
            digest.update(piece)
    return digest.hexdigest()


def kill_in_mid_import(server, database, archive):
    def count(table):
        with database.session() as session:
            return session.scalar(select(func.count()).select_from(table))

    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(send, server, archive)
        until(lambda: count(ArrayChunk) or sending.done(), 3_600)  # They are stored last.
        server.kill()
        assert sending.exception() is not None, "the import ended before the kill"
    assert count(ArrayChunk)
    server.start()
    left = {name: n for name, table in Base.metadata.tables.items() if (n := count(table))}
    print("Records after a kill in mid-import and a restart:", left)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    copies = parser.parse_args().rows // PREPARED
    with tempfile.TemporaryDirectory() as name, empty_database() as url:
        folder, archive = Path(name), Path(name) / "archive.zip"
        truth = build(folder, copies)
        with Server(folder) as first:
            measured("Out of SQLite", first, lambda: download(first, 1, archive))
            print(f"{len(truth):,} rows, {archive.stat().st_size / 2**20:,.0f} MB")
            expected = export_hash(first, 1)
        with (
            Server(folder / "second", database_url=url) as second,
            closing(Database(url or second.folder / "data" / "fewlabel.db")) as database,
        ):
            kill_in_mid_import(second, database, archive)
            into = "PostgreSQL" if url else "SQLite"
            pool = measured(f"Into {into}", second, lambda: send(second, archive))
            measured(f"Out of {into}", second, lambda: download(second, pool, archive))
        with Server(folder / "third") as third:
            pool = measured("Into SQLite", third, lambda: send(third, archive))
            print("The same export:", export_hash(third, pool) == expected)
            print("Further answers:", len(third.admin.label(pool, truth, 10)))


if __name__ == "__main__":
    main()
