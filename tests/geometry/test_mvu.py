import numpy as np
import pytest

from app.geometry.mvu import mvu, unfolded


def test_a_bent_chain_is_pulled_straight_and_no_link_is_stretched():
    angles = np.linspace(0, 1.5 * np.pi, 12)
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    places /= np.linalg.norm(places[1] - places[0])
    found = unfolded(places, np.array([np.arange(11), np.arange(1, 12)]), np.ones(11))
    assert np.linalg.norm(np.diff(found, axis=0), axis=1) == pytest.approx(1, abs=0.01)
    assert np.linalg.norm(found[-1] - found[0]) == pytest.approx(11, abs=0.05)


def test_a_spiral_becomes_a_line_of_its_own_length():
    angles = np.linspace(2 * np.pi, 5 * np.pi, 200)
    points = (angles * [np.cos(angles), np.sin(angles)]).T.astype(np.float32)
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    first = mvu(points, 2, seed=0)[:, 0]
    assert np.abs(first - first[0]) == pytest.approx(along, abs=0.02 * along[-1])
