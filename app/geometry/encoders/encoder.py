"""What every encoder provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple, TypeAlias

from app.arrays import Floats, Ints
from app.geometry.fitted_parts import FittedParts
from app.geometry.inputs import Inputs
from app.geometry.parallel import Workers

# Gives the vectors of the chosen rows. It is a function because a table's one-hot columns may not
# fit in memory for all rows at once.
VectorsOf: TypeAlias = Callable[[Ints | slice], Floats]

# The share of the variance that is kept of pixels and other raw signals. The rest is mostly noise.
SIGNAL_VARIANCE = 0.8


class Encoding(NamedTuple):
    """The rows as vectors of any width, and how the featurizer should reduce them."""

    vectors_of: VectorsOf
    # Whether only the direction of a vector matters, and not its length.
    unit: bool = True
    # The share of the variance that the principal components should keep.
    variance: float = 1.0
    # How much this kind of input counts when a pool has several kinds.
    weight: float = 1.0


class Encoder(ABC):
    """Turns one kind of input into vectors. It holds no state of its own."""

    # What the admin is told when `encoder=auto` has to fall back on this encoder.
    fallback_warning: ClassVar[str] = ""

    @abstractmethod
    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        """Encode the rows, or raise `ModelUnavailable` if a pretrained model cannot be loaded.

        The first call is given the whole pool. Whatever the encoder learns from it must be kept in
        `parts`, so that later calls encode new rows in the same way.
        """
