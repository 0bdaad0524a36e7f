"""Rank all the labels that people gave, by whatever means, by their chance of being wrong."""

from functools import partial
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.learners.estimate.evidence import recent_stack, stack_of
from app.learners.models.doubts import Judged, judge_given
from app.learners.models.set_doubts import set_doubts
from app.learners.models.set_model import SetModel
from app.learners.rechecks.suspects import Suspects
from app.learners.scoring import guess_rows
from app.learners.snapshot import Snapshot
from app.learners.tasks.task import Task


class Doubts(NamedTuple):
    """Both have an entry for every row. A row that people did not label has NaN and UNKNOWN."""

    chances: Floats
    machine: Ints  # The label that the machine would give if it did not know the row's own.
    task: Task


def doubts_of(pool: Snapshot, suspects: Suspects) -> Doubts:
    """This is slow, and can run in any thread."""
    labels, answers = pool.people.labels, pool.answered
    chances, machine = np.zeros(len(labels)), labels.copy()
    model, task = recent_stack(pool) or stack_of(pool), pool.task
    geometry, run = pool.geometry, pool.geometry.runner.run
    if isinstance(model, SetModel):
        given, known = np.flatnonzero(pool.given != UNKNOWN), np.flatnonzero(labels != UNKNOWN)
        chances[given] = run(partial(set_doubts, model, geometry, task, pool.given, answers, given))
        guesses = guess_rows(geometry, partial(model.guesses, left_out=True), known)
        task, machine[known] = task.adopt(guesses.task, guesses.labels)
        suspects.judge(model, pool.geometry)
    elif model is not None:
        given = np.flatnonzero(pool.given != UNKNOWN)
        judged, offset = run(partial(judge_given, model, geometry, pool.given, answers, given))
        chances[given], machine[given] = judged.chances(offset, answers[given]), judged.best
        others = np.flatnonzero((answers != UNKNOWN) & (pool.given == UNKNOWN))
        machine[others] = Judged.of(model, pool.geometry, others, answers[others]).best
        suspects.judge(model, pool.geometry)
    return Doubts(np.where(labels == UNKNOWN, np.nan, suspects.wrong(chances)), machine, task)
