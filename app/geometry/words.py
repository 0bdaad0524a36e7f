"""Turn texts into word counts, or into tf-idf reduced by SVD (latent semantic indexing)."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from app.arrays import Floats, Ints, Sparse
from app.geometry.blocks import blocks_of, stacked_sparse
from app.geometry.inputs import COLUMN_BREAK, Progress, no_progress
from app.geometry.matrices import spans, stacked, unit_rows
from app.geometry.parallel import HERE, Workers
from app.geometry.projection import MAX_DIMENSIONS

MAX_CHARACTERS = 20_000
MAX_TERMS = 30_000
MAX_WORDS = 100_000
TEXTS_PER_BLOCK = 5_000
STEM_LETTERS = 4
HASH_BUCKETS = 2**22
# These scripts put no spaces between words: Thai, Lao, Myanmar, Khmer, kana and Chinese.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"


@cache
def _word_pattern() -> re.Pattern[str]:
    def of_category(prefixes: tuple[str, ...]) -> str:
        return "".join(
            c for c in map(chr, range(0x3000)) if unicodedata.category(c).startswith(prefixes)
        )

    # \w leaves out combining marks, which are the vowels of Indic scripts.
    letter, marks = f"[^\\W{UNSPACED}]", of_category(("M",))
    symbols = of_category(("Sc", "So")) + "\U0001f300-\U0001faff"
    return re.compile(f"{letter}+(?:[{marks}]+{letter}*)*|[{UNSPACED}{symbols}]")


def beginnings(text: str, characters: int) -> str:
    """Cut a text to about so many characters, of which each of its columns has an equal share."""
    columns = text.split(COLUMN_BREAK)
    return " ".join(column[: characters // len(columns)] for column in columns)


def words_of(text: str) -> list[str]:
    """Split a text into words, currency signs and emoji.

    In a script without spaces, each character counts as a word.
    """
    read = beginnings(text, MAX_CHARACTERS)
    return _word_pattern().findall(unicodedata.normalize("NFKC", read).casefold())


def _terms_of(text: str) -> list[str]:
    """Return the terms that tf-idf counts in a text.

    They are its words, the words' first letters, which stand in for stems, and the pairs of
    adjacent characters in a script without spaces.
    """
    words = words_of(text)
    stems = [word[:STEM_LETTERS] + "-" for word in words]
    return words + stems + [a + b for a, b in pairwise(words) if len(a) == len(b) == 1]


def _counts(terms_of: Callable[[str], list[str]], texts: Sequence[str]) -> Sparse:
    from sklearn.feature_extraction.text import HashingVectorizer

    hasher = HashingVectorizer(
        analyzer=terms_of,
        n_features=HASH_BUCKETS,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    )
    return sparse.csr_array(hasher.transform(texts))


def _commonest(counts: Sparse, limit: int) -> tuple[Ints, Ints]:
    """Return the terms that occur in the most texts, and the number of texts for each.

    A term that occurs in one text alone is left out, because it relates that text to no other.
    """
    every = np.zeros(counts.shape[1], np.int64)
    for span in spans(counts.nnz, HASH_BUCKETS):
        every += np.bincount(counts.indices[span], minlength=len(every))
    columns = np.flatnonzero(every).astype(counts.indices.dtype)
    texts = every[columns]
    if len(columns) == 0:
        return np.zeros(1, np.int32), np.ones(1, np.int32)
    kept = np.argsort(-texts, kind="stable")[: min(limit, np.sum(texts > 1) or limit)]
    return columns[np.sort(kept)], texts[np.sort(kept)]


def _in_blocks(
    stage: str, work: Callable[[Sequence[str]], Any], texts: Sequence[str], workers: Workers
) -> Iterator[Any]:
    parts = list(spans(len(texts), TEXTS_PER_BLOCK))
    return workers.map(stage, work, (texts[span] for span in parts), len(parts))


def word_counts(texts: Sequence[str], workers: Workers = HERE) -> Sparse:
    blocks = _in_blocks("Counting words", partial(_counts, words_of), texts, workers)
    counts = stacked_sparse(blocks, HASH_BUCKETS)
    kept = _commonest(counts, MAX_WORDS)[0]
    return stacked_sparse((counts[span][:, kept] for span in blocks_of(len(texts))), len(kept))


@dataclass(frozen=True)
class Tfidf:
    terms: Ints  # The hashes of the terms that are kept.
    idf: Floats
    axes: Floats  # Its shape is [terms, dimensions].

    stage: ClassVar[str] = "Reading the texts"
    width: ClassVar[int] = 1  # The larger it is, the smaller is the sample of `FittedParts`.

    @staticmethod
    def counts(texts: Sequence[str]) -> Sparse:
        return _counts(_terms_of, texts)

    @classmethod
    def fit(cls, sample: Sequence[str], seed: int) -> Self:
        from sklearn.utils.extmath import randomized_svd

        counts = cls.counts(sample)
        terms, texts = _commonest(counts, MAX_TERMS)
        idf = (1 + np.log((1 + len(sample)) / (1 + texts))).astype(np.float32)
        weighted = _weighted(counts[:, terms], idf)
        axes = randomized_svd(weighted, MAX_DIMENSIONS, n_iter=4, random_state=seed % 2**32)[2]
        return cls(terms, idf, np.ascontiguousarray(axes.T))

    def transform(self, texts: Sequence[str], progress: Progress = no_progress) -> Floats:
        return stacked(_in_blocks(self.stage, self._encode, texts, Workers(progress)), len(texts))

    def _encode(self, texts: Sequence[str]) -> Floats:
        counts = self.counts(texts)[:, self.terms]
        return unit_rows(_weighted(counts, self.idf) @ self.axes)


def _weighted(counts: Sparse, idf: Floats) -> Sparse:
    from sklearn.preprocessing import normalize

    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return normalize(counts)
