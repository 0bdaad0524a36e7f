"""Read what real people said of each row, for `simulate --votes`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.arrays import Floats
from app.definition.options import FileOptions
from app.errors import Invalid
from app.limits import Limits
from app.services.pools.uploaded_file import Parsed, Upload, parse
from app.tables.column_names import Finder
from app.tables.known_labels import LabelFinder
from app.tables.numerals import readings
from app.tables.wording import listed, quoted


def read_votes(path: Path, pool: Parsed, labels: list[str], limits: Limits) -> Floats:
    """Return the counts, by the pool's rows and labels.

    Rows are matched by a column that both files have and that tells them apart, or else in order.
    """
    # Above a table of counts, a header of numbers cannot be told from the first row.
    header_row = 1 if all(readings(label)[0] is not None for label in labels) else None
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        upload = Upload(path, path.name, None, Path(scratch))
        votes = parse(upload, FileOptions(header_row=header_row), limits)
        names, finder = votes.table.columns, LabelFinder(labels)
        places = {finder.get(name): at for at, name in enumerate(names)}
        if missing := [label for number, label in enumerate(labels) if number not in places]:
            raise Invalid(f"{path.name} needs a column of counts for {listed(missing)}.")
        columns = [places[number] for number in range(len(labels))]
        counts = np.array([_counts(votes, at) for at in columns]).T
        others = [at for at in range(len(names)) if at not in columns]
        if stray := [at for at in others if _holds_votes(votes, at, pool)]:
            raise Invalid(
                f"{path.name} has counts for {quoted(names[stray[0]])}, which is not a label or a "
                "column of the pool. Add it with --labels, or remove it."
            )
        counts = counts[_matching_rows(votes, others, pool)]
    if len(silent := np.flatnonzero(counts.sum(axis=1) == 0)):
        raise Invalid(f"{path.name} has no vote for data row {silent[0] + 1:,} of the pool.")
    return counts


def _cells(file: Parsed, column: int) -> list[str]:
    return [cell.strip() for block in file.blocks() for cell in block.column(column)]


def _counts(votes: Parsed, column: int) -> list[float]:
    counts = []
    for row, cell in enumerate(_cells(votes, column), start=1):
        count = next((it for it in readings(cell or "0") if it is not None), -1)
        if not 0 <= count < np.inf:
            name = quoted(votes.table.columns[column])
            raise Invalid(
                f"The votes have {quoted(cell)} for {name} in data row {row:,}. Give a count."
            )
        counts.append(count)
    return counts


def _holds_votes(votes: Parsed, column: int, pool: Parsed) -> bool:
    """Whether a column that the pool lacks looks like counts, and not like names of rows."""
    cells = _cells(votes, column)
    is_own = Finder(pool.table.columns).get(votes.table.columns[column]) is None
    return is_own and all(map(str.isdecimal, cells)) and cells.count("0") > 1


def _matching_rows(votes: Parsed, others: list[int], pool: Parsed) -> list[int]:
    finder = Finder(pool.table.columns)
    for at in others:
        name, keys = votes.table.columns[at], _cells(votes, at)
        if (column := finder.get(name)) is not None and len(set(keys)) == len(keys):
            rows, wanted = {key: row for row, key in enumerate(keys)}, _cells(pool, column)
            if (lacking := next((key for key in wanted if key not in rows), None)) is not None:
                raise Invalid(f"The votes have no row whose {quoted(name)} is {quoted(lacking)}.")
            return [rows[key] for key in wanted]
    if votes.table.rows != pool.table.rows:
        raise Invalid(
            f"The votes have {votes.table.rows:,} rows, and the pool has {pool.table.rows:,}. "
            "Give the same rows in the same order, or add a column that names them in both files."
        )
    return list(range(pool.table.rows))
