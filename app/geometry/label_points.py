"""Place the labels' names among a pool's texts, so that each text can be compared with them."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from app.arrays import Floats
from app.geometry.inputs import Inputs
from app.geometry.parallel import HERE

if TYPE_CHECKING:
    from app.geometry.featurizer import Featurizer

# Words that only say that this is a label, or that it is none of the others.
EMPTY_WORDS = frozenset(
    ("class", "label", "category", "cluster", "group", "type", "topic", "option", "code")
) | frozenset(("other", "others", "none", "misc", "unknown", "yes", "no", "true", "false"))
# In a search, these only say that a label is the one that is sought.
SOUGHT_WORDS = EMPTY_WORDS | frozenset(
    ("relevant", "include", "included", "eligible", "match", "hit", "keep", "wanted", "rare")
)
NO_POINTS = np.empty((0, 0), np.float32)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


def wording(name: str, description: str, empty: frozenset[str] = EMPTY_WORDS) -> str:
    """What a text model should read of a label. It is empty for a bare `0`, `c7` or `class A`."""
    spaced = " ".join(_CAMEL_HUMP.sub(" ", name).replace("_", " ").split())
    words = re.findall(r"[^\W\d]+", spaced.casefold())
    # One letter of an alphabet says nothing, but one Chinese character is a word.
    says = any(word not in empty and (len(word) > 1 or word >= "\u2e80") for word in words)
    return ": ".join(filter(None, [spaced if says else "", " ".join(description.split())]))


def label_points(featurizer: "Featurizer", wordings: Sequence[str]) -> Floats:
    """The points of these wordings, as far as a pool's points come from its texts.

    A label that says nothing gets NaN. There are no points at all if fewer than two say something,
    unless only one was to be read, as in a search.
    """
    said = [at for at, text in enumerate(wordings) if text]
    if not said:
        return NO_POINTS
    inputs = Inputs(len(said) + 1, texts=[*(wordings[at] for at in said), ""])
    found = featurizer.encode("text", inputs, HERE)[0]
    points = np.full((len(wordings), found.shape[1]), np.nan, np.float32)
    points[said] = found[:-1]
    # To tf-idf, a wording that shares nothing with the texts is an empty one.
    points[np.isclose(points, found[-1]).all(axis=1)] = np.nan
    return points if np.count_nonzero(~np.isnan(points[:, 0])) >= min(len(said), 2) else NO_POINTS
