"""The chance that a set of labels which a row came with is wrong, judged by all the other rows."""

import numpy as np
from scipy.special import expit

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.matrices import spans
from app.learners.models.calibration import logistic_fit
from app.learners.models.model import CHUNK_ROWS
from app.learners.models.set_model import SetModel
from app.learners.models.views import Features
from app.learners.tasks.task import Task

# The log-odds of a wrong set are a line in the log of `slip_odds`. Before any check, its offset
# and its slope have these means and deviations.
PRIOR, DEVIATIONS = np.array([-2.5, 1.0]), np.array([1.0, 0.4])


def suspicions(model: SetModel, pool: Features, task: Task, given: Ints, rows: Ints) -> Floats:
    """The log of the factor by which the other rows raise the odds that each given set is wrong."""
    odds = np.empty(len(rows), np.float32)
    for span in spans(len(rows), CHUNK_ROWS):
        odds[span] = model.slip_odds(pool, rows[span], task.members(given[rows[span]]))
    return np.log(odds)


def set_doubts(
    model: SetModel, pool: Features, task: Task, given: Ints, answers: Ints, rows: Ints
) -> Floats:
    """The chances for these rows. The rows with both a given set and an answer set the scale."""
    checked = np.flatnonzero((given != UNKNOWN) & (answers != UNKNOWN))
    inputs = np.column_stack([np.ones(len(checked)), suspicions(model, pool, task, given, checked)])
    offset, slope = logistic_fit(inputs, given[checked] != answers[checked], PRIOR, DEVIATIONS)
    return np.asarray(expit(offset + slope * suspicions(model, pool, task, given, rows)))
