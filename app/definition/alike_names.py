"""Find labels whose names differ by no more than a slip, a plural or the order of their words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from app.tables.known_labels import label_key

SHORTEST_WITH_SLIP = 5  # One letter tells shorter words apart, and it tells any numbers apart.


def alike_pairs(names: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs of positions, the earlier first."""
    first_with: dict[str, int] = {}
    pairs = {
        (first_with.setdefault(form, at), at)
        for at, name in enumerate(names)
        for form in _forms(name)
    }
    return sorted((first, second) for first, second in pairs if first != second)


def _forms(name: str) -> Iterator[str]:
    """Two names are alike if they share one of these."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label_key(name)))
    if not (words := re.findall(r"[^\s_/.,-]+|(?<![^\s])-(?=\d)|(?<=\d)[.,/-](?=\d)", plain)):
        return
    yield "".join(words)
    yield " ".join(sorted(words))
    for at, word in enumerate(words):
        cuts = range(len(word)) if len(word) >= SHORTEST_WITH_SLIP else [len(word) - 1]
        if word.isalpha() and (len(word) >= SHORTEST_WITH_SLIP or word[1:].endswith("s")):
            for cut in cuts:
                yield "".join([*words[:at], word[:cut] + word[cut + 1 :], *words[at + 1 :]])
