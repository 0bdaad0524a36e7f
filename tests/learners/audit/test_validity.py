"""A quick version of the check in docs/certificate.md. Every certificate here is a false one."""

import pytest
from scipy.stats import binom

from benchmarks.validity import SCENARIOS, share_certified

pytestmark = pytest.mark.slow

RUNS = 50
DELTA = 0.2  # large, so that a few runs can tell it from its triple


def too_many(share):
    """Whether a rate of DELTA would certify so often in less than 1 of 20 checks."""
    return binom.sf(round(share * RUNS) - 1, RUNS, DELTA) < 0.05


# One scenario for each way in which the engine could go wrong. The benchmark has their variants.
@pytest.mark.parametrize(
    "scenario",
    [
        pytest.param("errors among the most confident rows", marks=pytest.mark.thorough),
        "annotators skip the wrong rows",
        pytest.param("wrong rows come back last of 20", marks=pytest.mark.thorough),
        "fixed size",
        pytest.param("fallible: one person alone", marks=pytest.mark.thorough),
        "fallible: errors in answered rows",
    ],
)
def test_too_many_wrong_labels_are_seldom_certified(scenario):
    assert not too_many(share_certified(SCENARIOS[scenario], RUNS, 1 - DELTA))


@pytest.mark.parametrize(
    "scenario",
    [
        pytest.param("five audits in a row", marks=pytest.mark.thorough),
        "fallible: independent slips",
    ],
)
def test_the_check_fails_when_delta_is_tripled(scenario):
    assert too_many(share_certified(SCENARIOS[scenario], RUNS, 1 - 3 * DELTA))
