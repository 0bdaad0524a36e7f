"""How the search for one label has gone: its curve, and the counts that a review reports."""

import numpy as np
from pydantic import BaseModel

from app.arrays import Ints
from app.learners.knowledge import Source
from app.learners.labeling import Labeling

MOST_POINTS = 300


class FoundPoint(BaseModel):
    answers: int
    found: int


class SearchCounts(BaseModel):
    screened: int  # the rows that people labeled, in whatever way
    found: int  # those of them that have the label
    not_read: int
    by_machine: int  # those of the last to which the machine gave the label


def counts(labeling: Labeling, label: int) -> SearchCounts:
    by_people = labeling.sources > Source.INFERRED
    has_it = labeling.task.has(labeling.labels, label)
    return SearchCounts(
        screened=int(np.count_nonzero(by_people)),
        found=int(np.count_nonzero(by_people & has_it)),
        not_read=int(np.count_nonzero(~by_people)),
        by_machine=int(np.count_nonzero(~by_people & has_it)),
    )


def curve(labeling: Labeling, label: int, asked: Ints) -> list[FoundPoint]:
    """`asked` has the rows in the order of their queries. Other rows count from the start."""
    asked = asked[asked < len(labeling.labels)]
    answers = labeling.labels[asked[labeling.sources[asked] == Source.HUMAN]]
    hits = labeling.task.has(answers, label)
    found = counts(labeling, label).found - hits.sum() + np.r_[0, np.cumsum(hits)]
    kept = np.unique(np.linspace(0, len(hits), MOST_POINTS).round().astype(np.int64))
    return [FoundPoint(answers=count, found=found.item(count)) for count in kept.tolist()]
