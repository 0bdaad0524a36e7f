"""A quick version of the check in docs/certificate.md. Every certificate here is a false one."""

import pytest
from scipy.stats import binom

from benchmarks.validity import SCENARIOS, share_certified

RUNS = 40


def too_many(share, runs):
    """Whether a rate of 5% would certify so often in less than 1 of 20 checks."""
    return binom.sf(round(share * runs) - 1, runs, 0.05) < 0.05


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_one_wrong_label_too_many_is_seldom_certified(scenario):
    assert not too_many(share_certified(SCENARIOS[scenario], RUNS), RUNS)
