"""What the writers of Parquet, RIS and picture folders are given."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from app.tables.column_names import EXPORT_COLUMNS
from app.tables.export_formats import Finals, with_finals
from app.tables.table import Block, Picture, Table

_SOURCE = EXPORT_COLUMNS[1]


@dataclass(frozen=True)
class LabeledRows:
    table: Table
    # Each call starts again at the first row.
    blocks: Callable[[], Iterable[Block]]
    pictures: Callable[[], Iterable[Picture]]
    finals: Finals
    labels: Sequence[str]  # The pool's, in its order.
    # Each answer as the task writes it: one name, or a list of them.
    written: Sequence[str | Sequence[str]]

    @property
    def has_lists(self) -> bool:
        return not all(isinstance(answer, str) for answer in self.written)

    @property
    def added(self) -> list[tuple[str, str]]:
        """`Finals.columns`, where those that hold answers are of the kind "answer"."""
        return [
            (name, "answer" if kind == "text" and name != _SOURCE else kind)
            for name, kind in self.finals.columns
        ]

    def names_of(self, answer: int) -> Sequence[str]:
        written = self.written[answer]
        return [written] if isinstance(written, str) else written

    def with_added(self) -> Iterator[tuple[Block, list[list[str]]]]:
        """Each block, and its rows' added cells. An answer is its number, and a gap is empty."""
        numbers = list(map(str, range(len(self.written))))
        ends = with_finals(self.finals, numbers, list(self.finals.source_names), "")
        return ((block, ends(block)) for block in self.blocks())
