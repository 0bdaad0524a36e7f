import csv
import io
import json
from dataclasses import dataclass

import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.limits import Limits
from app.tables.export_formats import Finals, export_csv, export_jsonl
from app.tables.feature_values import feature_values
from app.tables.known_labels import column_labels
from app.tables.layout import ColumnChoices
from app.tables.layout_planning import plan_layout
from app.tables.named_columns import find_label_column
from app.tables.reading import joined, read_table
from app.tables.table import Block, Picture, ReadOptions, Table


@dataclass
class Upload:
    """A file as the server would hold it."""

    table: Table
    blocks: list[Block]
    pictures: list[Picture]

    @property
    def rows(self):
        return [row for block in self.blocks for row in block.rows(len(self.table.columns))]

    @property
    def grid(self):
        return [self.table.columns, *self.rows]

    @property
    def warnings(self):
        return "\n".join(self.table.warnings)

    def layout(self, labels=("spam", "ham"), has_vectors=False, **choices):
        return plan_layout(self.table, ColumnChoices(**choices), labels, has_vectors)

    def values(self, **choices):
        return feature_values(self.blocks, self.layout(**choices))

    def labels(self, name, given=None):
        """The labels that a column holds, and that of each row or None."""
        column = find_label_column(self.table, name)
        names, classes = column_labels(self.blocks, self.table, column, given, Limits())
        return names, [None if each == UNKNOWN else names[each] for each in classes]

    def grown(self, added):
        return Upload(joined(self.table, added.table), self.blocks + added.blocks, [])

    def finals(self, label="spam"):
        zeros = np.zeros(self.table.rows, int)
        return Finals([label], zeros, ["human"], zeros, np.ones(self.table.rows))

    def csv(self, verbatim=True, finals=None):
        content = b"".join(export_csv(self.table, self.blocks, finals or self.finals(), verbatim))
        return list(csv.reader(io.StringIO(content.decode(), newline="")))

    def jsonl(self, finals=None, **parsing):
        content = b"".join(export_jsonl(self.table, self.blocks, finals or self.finals()))
        return [json.loads(line, **parsing) for line in content.decode().splitlines()]


@pytest.fixture(scope="session")
def upload(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "upload"

    def read(content, name="pool.csv", limits=None, like=None, joins=True, **options):
        if isinstance(content, np.ndarray):
            with path.open("wb") as file:
                np.save(file, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        kept = []
        table = read_table(
            path, name, ReadOptions(**options), Limits(**limits or {}), kept.append, like, joins
        )
        blocks = [part for part in kept if isinstance(part, Block)]
        return Upload(table, blocks, [part for part in kept if isinstance(part, Picture)])

    return read
