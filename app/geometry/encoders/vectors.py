"""The encoder for vectors that the user computed."""

from app.geometry.encoders.encoder import Encoder, Encoding
from app.geometry.fitted_parts import FittedParts
from app.geometry.inputs import Inputs
from app.geometry.parallel import Workers


class VectorEncoder(Encoder):
    """Passes the user's vectors on as they are."""

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        assert inputs.vectors is not None
        return Encoding(inputs.vectors.__getitem__)
