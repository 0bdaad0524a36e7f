"""A pool to try the service on: the handwritten digits that come with scikit-learn.

They are the test part of "Optical Recognition of Handwritten Digits", by Alpaydin and Kaynak.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.definition.options import PoolOptions
from app.services.context import Context
from app.services.pools import pool_catalog
from app.services.pools.uploaded_file import Upload

OPTIONS = PoolOptions(
    name="Handwritten digits",
    instructions="Press the digit that you see. Skip a picture that you cannot read.",
    labels=list("0123456789"),
    image_shape="8x8",
    target_error=0.05,
    annotators="fallible",
)


def add_demo(context: Context) -> None:
    """Add the pool, unless the server has pools already."""
    if any(pool_catalog.counts(context).values()):
        return
    from sklearn.datasets import load_digits

    with TemporaryDirectory(dir=context.scratch) as folder:
        file = Path(folder) / "digits.csv"
        header = ",".join(f"pixel_{index}" for index in range(64))
        np.savetxt(file, load_digits().data, fmt="%d", delimiter=",", header=header, comments="")
        pool_catalog.create(context, Upload(file, file.name, None, Path(folder)), OPTIONS)
