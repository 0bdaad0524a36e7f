"""What can be known of a row, and which of it stands."""

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.learners.tasks.task import Task

MAX_SKIPS = 3  # After so many people have skipped a row, it is left to an admin.


class Source(IntEnum):
    """Where a label comes from. A label from a later source stands above one from an earlier.

    The export's `label_source` is the name in lower case.
    """

    PROPAGATED = 0
    INFERRED = 1
    IMPORTED = 2
    BULK = 3
    HUMAN = 4


class RowState(Enum):
    """How far people have come with a row. Every page and every rule goes by this."""

    UNASKED = "unasked"
    OPEN = "open"  # It was asked, and nobody has answered or skipped it.
    SKIPPED = "skipped"  # Someone skipped it, and nobody has answered it, though others may yet.
    ANSWERED = "answered"
    DISPUTED = "disputed"  # Its answers differ, and nothing has decided between them.


class Opinion(NamedTuple):
    """What one person currently says of a row."""

    person: int
    answer: int  # UNKNOWN for a skip
    ruling: bool = False  # An admin chose the row, and means to overrule what others say.
    recheck: int = 0  # The number of the row's recheck that this replies to, or 0 for none.


class Verdict(NamedTuple):
    answer: int  # UNKNOWN if nobody has answered
    ruled: bool
    compared: bool  # There are several answers, and no ruling.
    disputed: bool


def verdict_of(opinions: Sequence[Opinion], task: Task, by_majority: bool = False) -> Verdict:
    """The answer that stands among opinions, oldest first: a ruling, or else the first answer.

    With `by_majority` the commonest answer stands, or the earliest of those that tie.
    """
    given = [opinion for opinion in opinions if opinion.answer != UNKNOWN]
    if ruling := next((opinion for opinion in given if opinion.ruling), None):
        return Verdict(ruling.answer, ruled=True, compared=False, disputed=False)
    if by_majority and len(given) > 1:
        (best, votes), *rivals = Counter(opinion.answer for opinion in given).most_common(2)
        tied = any(count == votes for _, count in rivals)
        return Verdict(best, ruled=False, compared=True, disputed=tied)
    first = given[0].answer if given else UNKNOWN
    disputed = any(not task.agree(first, other.answer) for other in given[1:])
    return Verdict(first, ruled=False, compared=len(given) > 1, disputed=disputed)


def renumbered(opinions: Sequence[Opinion], new: Sequence[int]) -> tuple[Opinion, ...]:
    """The opinions after a merge, given each answer's new number."""
    return tuple(
        opinion if opinion.answer == UNKNOWN else opinion._replace(answer=new[opinion.answer])
        for opinion in opinions
    )


def standing_labels(by_source: Mapping[Source, Ints]) -> tuple[Ints, Ints]:
    """For some rows, the label that stands and its source, given each source's label or UNKNOWN."""
    rows = len(next(iter(by_source.values())))
    labels, sources = np.full(rows, UNKNOWN, np.int32), np.full(rows, Source.PROPAGATED, np.int8)
    for source in sorted(by_source):
        has_label = by_source[source] != UNKNOWN
        np.copyto(labels, by_source[source], where=has_label)
        np.copyto(sources, np.int8(source), where=has_label)
    return labels, sources
