"""Give every plot in the docs the same look."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import RcStyleType

IMAGES = Path(__file__).parent.parent / "docs" / "img"
LOOK: RcStyleType = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 3.5,
}


@contextmanager
def plot(name: str, columns: int = 1, rows: int = 1) -> Iterator[list[Axes]]:
    """Yield panels to draw on, row by row, and save them as docs/img/NAME.png at the end."""
    with style.context(["petroff10", LOOK]):
        figure = Figure(figsize=(min(1.2 + 3.8 * columns, 11), 3.2 * rows), layout="constrained")
        yield list(figure.subplots(rows, columns, squeeze=False).flat)
        IMAGES.mkdir(parents=True, exist_ok=True)
        figure.savefig(IMAGES / f"{name}.png", dpi=100)
