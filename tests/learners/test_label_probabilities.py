import numpy as np
import pytest

from app.learners.knowledge import Source
from app.learners.label_probabilities import agreeing
from app.learners.labeling import Labeling


@pytest.mark.parametrize(
    ("stack", "source", "sure", "machine", "expected"),
    [
        ([0.6, 0.3, 0.1], Source.PROPAGATED, 0.8, 0, [0.8, 0.15, 0.05]),
        ([0.1, 0.9, 0.0], Source.INFERRED, 0.4, 0, [0.4, 0.4, 0.2]),
        ([0.1, 0.9, 0.0], Source.PROPAGATED, 0.2, 0, [0.2, 0.8, 0.0]),
        ([1.0, 0.0, 0.0], Source.PROPAGATED, 0.9, 0, [0.9, 0.05, 0.05]),
        ([0.3, 0.6, 0.1], Source.HUMAN, 1.0, 1, [0.3, 0.6, 0.1]),
        (None, Source.PROPAGATED, 0.5, 0, [0.5, 0.25, 0.25]),
    ],
)
def test_only_a_label_of_the_machine_s_takes_its_confidence(stack, source, sure, machine, expected):
    labeling = Labeling(np.array([0]), np.array([source]), np.array([sure]))
    labels, chances = agreeing(stack and np.array([stack]), labeling, 3, np.array([0]))
    assert (labels[0], chances[0].tolist()) == (machine, pytest.approx(expected, abs=1e-9))
