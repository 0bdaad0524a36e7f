"""What the writers of Parquet, RIS and picture folders are given."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from app.tables.column_names import EXPORT_COLUMNS
from app.tables.detail_columns import MACHINE, Written
from app.tables.export_formats import Finals, with_finals
from app.tables.table import Block, Picture, Table

_FINAL, _SOURCE = EXPORT_COLUMNS[:2]


@dataclass(frozen=True)
class LabeledRows:
    table: Table
    # Each call starts again at the first row.
    blocks: Callable[[], Iterable[Block]]
    pictures: Callable[[], Iterable[Picture]]
    finals: Finals
    labels: Sequence[str]  # The pool's, in its order.

    @property
    def added(self) -> list[tuple[str, str]]:
        """`Finals.columns`, where those with labels are of the kind "label", or "set" for lists."""
        of_rows = "label" if self.finals.lists is None else "set"
        kinds = {_FINAL: of_rows, MACHINE: of_rows, _SOURCE: "text"}
        return [
            (name, kinds.get(name, "label") if kind == "text" else kind)
            for name, kind in self.finals.columns
        ]

    def names_of(self, answer: int) -> Sequence[str]:
        lists = self.finals.lists
        return [self.finals.names[answer]] if lists is None else lists[answer]

    def with_added(self) -> Iterator[tuple[Block, list[list[str]]]]:
        """Each block, and its rows' added cells. `numbers_in` reads labels, and a gap is empty."""
        numbers = {name: str(at) for at, name in enumerate(self.labels)}

        def spell(written: Written) -> str:
            names = [written] if isinstance(written, str) else written
            return " ".join(numbers[name] for name in names) or " "

        ends = with_finals(self.finals, spell, list(self.finals.source_names), "")
        return ((block, ends(block)) for block in self.blocks())


def numbers_in(cell: str) -> list[int]:
    """The positions among the pool's labels of those in an added cell."""
    return list(map(int, cell.split()))
