"""Stored arrays come back whole, whether into memory or into a mapped file."""

import io
import mmap

import numpy as np
import pytest
from scipy.sparse import csr_array

from app import large_arrays
from app.geometry.geometry import sparse_arrays, sparse_matrix
from app.store import array_files, large_writes
from tests.support.samples import LABELS, as_npy, blobs
from tests.support.service import Service, without_workers

ARRAYS = {
    "rows": np.arange(600, dtype=np.float32).reshape(200, 3),
    "columns": np.asfortranarray(np.arange(600).reshape(200, 3)),
    "word": np.array("one"),
    "nothing": np.empty((0, 4)),
}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    without_workers(monkeypatch)
    monkeypatch.setattr(large_arrays, "MAPPED_BYTES", 1_000)
    monkeypatch.setattr(array_files, "TRANSACTION_BYTES", 250)
    with Service(tmp_path) as service:
        pool, database = service.admin.create(blobs()[0], labels=LABELS), service.context.database

        def read(files, scratch=tmp_path):
            for name, file in files.items():
                chunks = array_files.chunks_of(io.BytesIO(file), pool, "some", name)
                large_writes.insert_all(database, chunks)
            return array_files.read_folder(database, pool, "some", scratch)

        yield read


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", array), mmap.mmap)


def test_large_arrays_are_mapped_unless_the_disk_takes_no_file(stored, tmp_path):
    mapped = stored({name: as_npy(array) for name, array in ARRAYS.items()})
    held = stored({}, tmp_path / "no such folder")
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(mapped[name], array, strict=True)
        np.testing.assert_array_equal(held[name], array, strict=True)
    assert {name for name, array in mapped.items() if is_mapped(array)} == {"rows", "columns"}
    assert not any(map(is_mapped, held.values()))


def test_a_sparse_matrix_stays_mapped(stored):
    parts = sparse_arrays("graph", csr_array(np.ones((30, 30), np.float32)))
    graph = sparse_matrix("graph", stored({name: as_npy(part) for name, part in parts.items()}))
    assert is_mapped(graph.data) and is_mapped(graph.indices)


def test_an_array_that_was_cut_short_is_an_error(stored):
    with pytest.raises(ValueError, match="2396 of its 2400 bytes"):
        stored({"rows": as_npy(ARRAYS["rows"])[:-4]})
