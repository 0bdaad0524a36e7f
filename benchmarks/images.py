"""Label CIFAR-10 photos, with features from their pixels and from DINOv2.

    python -m benchmarks.images DATA_FOLDER

Annotators are simulated. It prints the image table of docs/features.md.
"""

import sys
import time
from pathlib import Path

from app.geometry.encoders.images import QUICK_SIDE
from app.geometry.inputs import Offered
from benchmarks.datasets import read
from benchmarks.preparation import mean_errors, prepared
from benchmarks.runs import print_table

ANSWERS = [100, 400]


def main(data: Path) -> None:
    inputs, truth = read("cifar10", data)

    def measured(encoder: str, side: int | None = None) -> list[str]:
        started = time.process_time()
        pool = prepared(inputs, truth, encoder=encoder, offered=Offered(image_side=side))
        speed = inputs.rows / (time.process_time() - started)
        return [f"{speed:,.1f}", *(mean_errors(pool, each, ANSWERS) for each in ("auto", "dh"))]

    rows = [
        ["`neural`", *measured("neural")],
        ["`neural`, as in a large pool", *measured("neural", QUICK_SIDE)],
        ["`pixels`", *measured("pixels")],
    ]
    print_table(
        ["Encoder", "Images per CPU second", "auto error at 100 / 400", "DH error at 100 / 400"],
        rows,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
