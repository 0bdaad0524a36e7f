"""A quick version of the check in docs/certificate.md. Every certificate here is a false one."""

import pytest
from scipy.stats import binom

from benchmarks.validity import SCENARIOS, share_certified

pytestmark = pytest.mark.slow

RUNS = 50
DELTA = 0.2  # large, so that a few runs can tell it from its triple


def too_many(share, runs=RUNS, delta=DELTA):
    """Whether a rate of `delta` would certify so often in less than 1 of 20 checks."""
    return binom.sf(round(share * runs) - 1, runs, delta) < 0.05


@pytest.mark.parametrize(("runs", "delta"), [(40, 0.05), (RUNS, DELTA)])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_one_wrong_label_too_many_is_seldom_certified(scenario, runs, delta):
    assert not too_many(share_certified(SCENARIOS[scenario], runs, 1 - delta), runs, delta)


def test_the_check_fails_when_delta_is_tripled():
    assert too_many(share_certified(SCENARIOS["five audits in a row"], RUNS, 1 - 3 * DELTA))
