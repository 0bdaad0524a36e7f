"""Find the rows that are exact copies of earlier ones."""

from zlib import crc32

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.blocks import blocks_of, by_blocks, picked, rows_by_group
from app.large_arrays import large_array


def distinct_rows(points: Floats) -> tuple[Ints, Ints]:
    """Return the first row of each distinct point, and every row's position in that list."""
    originals, spans = _originals(points), blocks_of(len(points))
    places, firsts = large_array(len(points), np.int32), large_array(len(points), np.int64)
    count = 0
    for span in spans:
        new = span.start + np.flatnonzero(originals[span] == np.arange(span.start, span.stop))
        firsts[count : count + len(new)] = new
        places[new] = np.arange(count, count + len(new))
        count += len(new)
    return firsts[:count], picked(places, originals)


def _originals(points: Floats) -> Ints:
    """For each row, the first row that is the same."""
    # Copies have one checksum and so fall into one part. Only a part's rows are held at a time.
    count = len(blocks_of(len(points)))

    def part_of(span: slice) -> Ints:
        sums = np.fromiter(map(crc32, np.ascontiguousarray(points[span])), np.int64)
        return (sums % max(count, 1)).astype(np.int32)[:, None]

    parts = rows_by_group(by_blocks(part_of, len(points)), count)
    originals = large_array(len(points), np.int32)
    for part in map(parts.of, range(count)):
        seen: dict[bytes, int] = {}
        for rows in (part[span] for span in blocks_of(len(part))):
            pairs = zip(points[rows], rows.tolist(), strict=True)
            originals[rows] = [seen.setdefault(point.tobytes(), row) for point, row in pairs]
    return originals
