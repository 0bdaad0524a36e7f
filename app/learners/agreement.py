"""How far annotators agree: Krippendorff, "Computing Krippendorff's alpha-reliability" (2011)."""

from collections import Counter
from collections.abc import Iterable, Sequence


def krippendorff_alpha(rows: Iterable[Sequence[int]]) -> float | None:
    """Nominal alpha over each row's answers: 1 is full agreement, and 0 is that of chance.

    None until some row has two answers and two labels occur among such rows.
    """
    totals: Counter[int] = Counter()
    observed = 0.0
    for answers in rows:
        if len(answers) > 1:
            totals.update(counts := Counter(answers))
            observed += _differing_pairs(counts) / (len(answers) - 1)
    if len(totals) < 2:
        return None
    return 1 - observed * (totals.total() - 1) / _differing_pairs(totals)


def _differing_pairs(counts: Counter[int]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())
