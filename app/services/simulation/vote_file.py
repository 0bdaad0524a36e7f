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
from app.tables.known_labels import LabelFinder, value_key
from app.tables.numerals import read_number, readings
from app.tables.wording import listed, quoted


def read_votes(
    path: Path, pool: Parsed, labels: list[str], limits: Limits
) -> tuple[Floats, list[str]]:
    """Return the counts, by the pool's rows and labels, and the warnings about the file.

    Rows are matched by a column that both files have and that tells them apart, or else in order.
    """
    # Above a table of counts, a header of numbers cannot be told from the first row.
    header_row = 1 if all(readings(label)[0] is not None for label in labels) else None
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        upload = Upload(path, path.name, None, Path(scratch))
        try:
            votes = parse(upload, FileOptions(header_row=header_row), limits)
        except Invalid as error:
            raise Invalid(f"The votes cannot be used. {error}") from None
        names, finder = votes.table.columns, LabelFinder(labels)
        places = {finder.get(name): at for at, name in enumerate(names)}
        if missing := [label for number, label in enumerate(labels) if number not in places]:
            raise Invalid(f"{path.name} needs a column of counts for {listed(missing)}.")
        columns = [places[number] for number in range(len(labels))]
        counts = np.array([_counts(votes, at) for at in columns]).T
        others = [at for at in range(len(names)) if at not in columns]
        if twice := [at for at in others if finder.get(names[at]) is not None]:
            raise Invalid(f"{path.name} has two columns for {quoted(names[twice[0]])}. Keep one.")
        if stray := [at for at in others if _holds_votes(votes, at, pool)]:
            raise Invalid(
                f"{path.name} has counts for {quoted(names[stray[0]])}, which is not a label or a "
                "column of the pool. Add it with --labels, or remove it."
            )
        counts = counts[_matching_rows(votes, others, pool)]
    if len(silent := np.flatnonzero(counts.sum(axis=1) == 0)):
        raise Invalid(f"{path.name} has no vote for data row {silent[0] + 1:,} of the pool.")
    doubts = [doubt for at, doubt in votes.table.parts[0].doubts.items() if at in columns]
    return counts, [f"In {path.name}: {warning}" for warning in votes.table.warnings + doubts]


def _cells(file: Parsed, column: int) -> list[str]:
    return [cell.strip() for block in file.blocks() for cell in block.column(column)]


def _counts(votes: Parsed, column: int) -> list[float]:
    counts, decimal_comma = [], column in votes.table.parts[0].decimal_comma
    for row, cell in enumerate(_cells(votes, column), start=1):
        count = read_number(cell or "0", decimal_comma)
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
    finder, names = Finder(pool.table.columns), votes.table.columns
    shared = {
        names[at]: (_cells(votes, at), _cells(pool, column))
        for at in others
        if (column := finder.get(names[at])) is not None
    }
    for name, (keys, wanted) in shared.items():
        if len(set(keys)) == len(keys):
            return _rows_by_key(name, keys, wanted)
    if votes.table.rows != pool.table.rows:
        raise Invalid(
            f"The votes have {votes.table.rows:,} rows, and the pool has {pool.table.rows:,}. "
            "Give the same rows in the same order, or add a column that names them in both files."
        )
    for name, (keys, wanted) in shared.items():
        _check_order(name, keys, wanted)
    return list(range(pool.table.rows))


def _rows_by_key(name: str, keys: list[str], wanted: list[str]) -> list[int]:
    """17.0 stands for 17, and R17 for r17, unless the votes tell such keys apart."""
    spelled = value_key if len(set(map(value_key, keys))) == len(keys) else str
    rows = {spelled(key): row for row, key in enumerate(keys)}
    if (lacking := next((key for key in wanted if spelled(key) not in rows), None)) is not None:
        raise Invalid(f"The votes have no row whose {quoted(name)} is {quoted(lacking)}.")
    return [rows[spelled(key)] for key in wanted]


def _check_order(name: str, keys: list[str], wanted: list[str]) -> None:
    """A column with a few repeats cannot match the rows, but it shows if their order differs."""
    if 2 * len(set(keys)) <= len(keys):
        return
    for row, (key, other) in enumerate(zip(keys, wanted, strict=True), start=1):
        if value_key(key) != value_key(other):
            raise Invalid(
                f"In data row {row:,}, the votes have {quoted(key)} under {quoted(name)}, and the "
                f"pool has {quoted(other)}. That column has repeats, so it cannot match the rows. "
                "Remove the repeats, or give the rows in the same order."
            )
