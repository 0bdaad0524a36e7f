"""Count a text's runs of 2 to 4 characters, which need neither spaces nor a known language."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from app.arrays import Sparse
from app.geometry.matrices import spans
from app.geometry.words import HASH_BUCKETS, Tfidf, beginnings

LONGEST = 4
MAX_CHARACTERS = 3_000
TEXTS_AT_ONCE = 500
# Multiplying by this odd number stirs a run's characters into the high bits of its hash.
STIRRING = np.uint64(0x9E3779B97F4A7C15)


class CharacterTfidf(Tfidf):
    stage = "Counting runs of characters"
    width = 8_000  # A text has many more runs than words, so fewer texts are fitted on.

    @staticmethod
    def counts(texts: Sequence[str]) -> Sparse:
        blocks = [_counts(texts[span]) for span in spans(len(texts), TEXTS_AT_ONCE)]
        return sparse.vstack(blocks, "csr")


def _counts(texts: Sequence[str]) -> Sparse:
    """Hash all the texts' runs at once, which is many times quicker than one by one."""
    padded = [
        f" {' '.join(beginnings(text, MAX_CHARACTERS).casefold().split())} " for text in texts
    ]
    letters = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), np.uint32)
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in padded])
    hashes, rows, columns = letters * STIRRING, [], []
    for last in range(1, LONGEST):
        hashes = (hashes[:-1] + letters[last:]) * STIRRING
        within = owners[:-last] == owners[last:]
        rows.append(owners[last:][within])
        columns.append((hashes[within] // np.uint64(2**64 // HASH_BUCKETS)).astype(np.int32))
    places = np.concatenate(rows), np.concatenate(columns)
    return sparse.csr_array(
        (np.ones(len(places[0]), np.float32), places), (len(texts), HASH_BUCKETS)
    )
