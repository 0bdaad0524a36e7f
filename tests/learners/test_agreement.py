import pytest

from app.learners.agreement import krippendorff_alpha


def test_alpha_matches_krippendorff_s_worked_example_with_missing_answers():
    units = [
        [1, 1, 1],
        [2, 2, 3, 2],
        [3, 3, 3, 3],
        [3, 3, 3, 3],
        [2, 2, 2, 2],
        [1, 2, 3, 4],
        [4, 4, 4, 4],
        [1, 1, 2, 1],
        [2, 2, 2, 2],
        [5, 5, 5],
        [1, 1],
        [3],
    ]
    assert krippendorff_alpha(units) == pytest.approx(0.743, abs=0.0005)


@pytest.mark.parametrize("units", [[], [[1], [2]], [[1, 1], [1, 1], [2]]])
def test_alpha_is_undefined_without_two_labels_among_shared_rows(units):
    assert krippendorff_alpha(units) is None
