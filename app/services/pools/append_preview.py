"""Show what adding a file to a pool would do, and what about the file looks like a mistake."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Literal, TypeAlias

import numpy as np
from pydantic import BaseModel

from app.definition.options import FileOptions
from app.definition.pool_definition import PoolDefinition
from app.definition.predictors import PROBABILITIES, PredictorView, warnings_of
from app.geometry.inputs import Progress
from app.services.context import Context
from app.services.pools import stored_rows
from app.services.pools.appending import read_more
from app.services.pools.file_samples import first_pictures, first_rows
from app.services.pools.uploaded_file import Parsed, Upload
from app.services.results import costs
from app.services.results.costs import Cost
from app.settings import Settings
from app.store.database import Database
from app.tables.table import Block, Table
from app.tables.wording import counted, listed

# Real data has some repeated rows. From this share on, the file was probably added before.
SUSPICIOUS_SHARE = 0.2

Match: TypeAlias = Literal["matched", "missing", "new"]


class MatchedColumn(BaseModel):
    name: str
    # A column is missing if the pool has it, and the file lacks it or has nothing in it.
    match: Match


class AppendPreview(BaseModel):
    rows: int
    detected: dict[str, str | int]
    columns: list[MatchedColumn]  # the pool's, and then the new ones
    sample: list[list[str]]  # the first rows, in the order of `columns`
    pictures: list[str]
    predictors: list[PredictorView]  # with the counts of the file's rows
    repeated: int  # how many of the rows the pool has already
    doubts: list[str]  # signs that this is the wrong file
    warnings: list[str]
    cost: Cost = Cost()


def preview(context: Context, pool_id: int, upload: Upload, options: FileOptions) -> AppendPreview:
    definition = context.pools[pool_id].definition
    work = partial(_preview, context.settings, pool_id, definition, upload, options)
    found, grown = context.in_file_worker(work)
    found.cost = costs.of_definition(context, pool_id, grown)
    return found


def _preview(
    settings: Settings,
    pool_id: int,
    before: PoolDefinition,
    upload: Upload,
    options: FileOptions,
    progress: Progress,
) -> tuple[AppendPreview, PoolDefinition]:
    parsed, grown, _, _, predictors = read_more(upload, options, before, settings.limits, progress)
    table = parsed.table
    columns = [
        MatchedColumn(name=table.columns[at], match=_match(before.table, table, at))
        for at in grown.layout.listed_places
    ]
    with closing(Database(settings.database)) as database:
        repeated = _count_repeated(database, pool_id, before, parsed)
    doubts = _missing_columns(before, columns)
    warnings = table.warnings + [
        w for w in grown.layout.warnings if w not in before.layout.warnings
    ]
    warnings += warnings_of(predictors)
    if parsed.probabilities is None and any(p.source == PROBABILITIES for p in before.predictors):
        warnings.append("The pool has a model's probabilities, and these rows come without any.")
    if "header_in_doubt" in table.detected:
        doubts.append("It is not clear which line of the file holds the names of the columns.")
    if repeated:
        is_suspicious = repeated >= SUSPICIOUS_SHARE * table.rows
        (doubts if is_suspicious else warnings).append(_repeated_rows(repeated, table.rows))
    found = AppendPreview(
        rows=table.rows,
        detected={"format": table.format, **table.detected},
        columns=columns,
        sample=first_rows(parsed, grown.layout),
        pictures=first_pictures(parsed, grown.layout, before.table.rows),
        predictors=list(predictors),
        repeated=repeated,
        doubts=doubts,
        warnings=warnings,
    )
    return found, grown


def _match(pool: Table, file: Table, column: int) -> Match:
    if column >= len(pool.columns):
        return "new"
    return "matched" if file.profiles[column].filled else "missing"


def _missing_columns(before: PoolDefinition, columns: list[MatchedColumn]) -> list[str]:
    used = {each.name for each in before.layout.columns if each.role == "feature" or each.shown}
    needed = [each.name for each in columns if each.match == "missing" and each.name in used]
    if not needed:
        return []
    doubt = (
        f"The file has no column {listed(needed)}, or nothing in it. The new rows would be empty "
        "there, for the learner and for annotators."
    )
    if new := [column.name for column in columns if column.match == "new"]:
        doubt += f" If {listed(new)} holds the same, give it the pool's name in the file."
    return [doubt]


def _repeated_rows(repeated: int, rows: int) -> str:
    if repeated == rows > 1:
        which = f"All {rows:,} rows are"
    else:
        which = f"{repeated:,} of the {counted(rows, 'row')} {'is' if repeated == 1 else 'are'}"
    return f"{which} in the pool already, and would be added a second time."


def _count_repeated(database: Database, pool_id: int, pool: PoolDefinition, parsed: Parsed) -> int:
    """Rows are compared by their pictures, or else by the columns that the pool learns from.

    Identifiers are left out, since a second export of the same rows often numbers them anew.
    """
    new: Iterable[object]
    old: Iterable[object]
    if pool.table.has_images:
        new, old = parsed.images(), stored_rows.contents(database, pool_id, pool).images()
    else:
        columns = list(enumerate(pool.layout.columns))
        compared = (
            [at for at, column in columns if column.role == "feature"]
            or [at for at, column in columns if column.shown]
            or list(range(len(columns)))
        )
        new = _contents(parsed.blocks(), compared)
        old = _contents(stored_rows.blocks(database, pool_id, pool), compared)
    counts = Counter(map(hash, new))
    return sum(counts.pop(key, 0) for key in map(hash, old))


def _contents(blocks: Iterable[Block], columns: list[int]) -> Iterator[object]:
    """For each row that has anything in these columns, a value that equal rows share."""
    for block in blocks:
        if block.is_matrix and (matrix := block.matrix()).shape[1] > columns[-1]:
            yield from (row.tobytes() for row in matrix[:, columns].astype(np.float64))
        else:
            rows = ([row[at].strip() for at in columns] for row in block.rows(columns[-1] + 1))
            yield from (tuple(cells) for cells in rows if any(cells))
