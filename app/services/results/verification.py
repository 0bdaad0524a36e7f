"""Check an audit's evidence, and an export against it, with no server and no database."""

from collections import Counter
from functools import cache
from pathlib import Path

from app.arrays import UNKNOWN, Bools
from app.definition.options import FileOptions
from app.errors import Unverified
from app.learners.audit.recount import Recount, require
from app.limits import Limits
from app.services.pools.uploaded_file import Upload, parse
from app.services.results.evidence_zip import AuditEvidence, read_evidence
from app.tables.column_names import EXPORT_COLUMNS, Finder, unique
from app.tables.fingerprints import Fingerprints, plain
from app.tables.formulas import unguarded
from app.tables.label_lists import list_items, names_in
from app.tables.table import Table
from app.tables.wording import counted, listed, quoted


def check_evidence(path: Path, limits: Limits) -> tuple[AuditEvidence, str]:
    """Returns it with its hash, or raises `Unverified` if it does not prove its certificate."""
    evidence, digest, changed = read_evidence(path, limits)
    hint = f"{' and '.join(changed)} changed after the evidence was made."
    try:
        Recount(evidence.record).check()
    except Unverified as fault:
        raise Unverified(f"{fault} {hint}" if changed else str(fault)) from fault
    require(not changed, hint)
    return evidence, digest


def check_export(
    evidence: AuditEvidence, export: Upload, options: FileOptions, limits: Limits
) -> None:
    """Raises `Unverified`, unless the export has the certified rows and labels, in any order."""
    parsed = parse(export, options, limits)
    *places, final = _places(evidence.terms.columns, parsed.table)
    fingerprints, cells, marks = Fingerprints(len(places)), list[str](), list[str]()
    marked = Finder(parsed.table.columns).get("label_certified")
    for block in parsed.blocks():
        rows = block.rows(len(parsed.table.columns))
        fingerprints.add([row[at] for at in places] for row in rows)
        cells += [row[final] for row in rows]
        marks += [] if marked is None else [row[marked] for row in rows]
    classes = parsed.table.parts[0].class_names.get(final, [])  # Parquet has labels as numbers.
    named = {str(number): name for number, name in enumerate(classes)}
    _check_rows(evidence, fingerprints)
    _check_labels(evidence, fingerprints.rows, cells, named)
    if (tiers := evidence.record.tiers) is not None:
        require(marked is not None, "The export has no column 'label_certified'.")
        _check_marks(evidence, tiers <= (evidence.terms.certificate.tier or 0), fingerprints, marks)


def _places(columns: list[str], table: Table) -> list[int]:
    """Where the file has these columns, and then the labels."""
    finder, wanted = Finder(unique([unguarded(name) for name in table.headers])), EXPORT_COLUMNS[0]
    # Further columns of the export, such as the probabilities, have the input's own renamed.
    renamed = [
        None if f"{name}_input" in columns else finder.get(f"{name}_input") for name in columns
    ]
    found = [finder.get(unguarded(name)) for name in (*columns, wanted)]
    found[:-1] = [at if new is None else new for at, new in zip(found, renamed, strict=False)]
    # A column with a blank or repeated name is known only by its place, which an index may shift.
    shifted = list(range((found[-1] or 0) - len(columns), (found[-1] or 0) + 1))
    if shifted[0] >= 0 and all(at in (None, it) for at, it in zip(found, shifted, strict=True)):
        return shifted
    missing = [name for name, at in zip((*columns, wanted), found, strict=True) if at is None]
    require(not missing, f"The export has no column {listed(missing)}.")
    return [at for at in found if at is not None]


def _check_rows(evidence: AuditEvidence, found: Fingerprints) -> None:
    certified, present = Counter(evidence.fingerprints), Counter(found.rows)
    lost, new = certified - present, present - certified
    first_lost = next((row for row, it in enumerate(evidence.fingerprints) if it in lost), None)
    first_new = next((row for row, it in enumerate(found.rows) if it in new), None)
    if lost and lost.total() == new.total():
        sums = zip(
            evidence.terms.columns, evidence.terms.column_sums, found.column_sums, strict=False
        )
        columns = [name for name, was, now in sums if was != now]
        where = f", in the column {listed(columns)}" if columns else ""
        raise Unverified(
            f"The export has changed cells in {counted(lost.total(), 'row')}{where}. "
            f"The first is row {first_lost} of the pool."
        )
    require(
        not lost,
        f"The export is missing {counted(lost.total(), 'row')}. "
        f"The first is row {first_lost} of the pool.",
    )
    require(
        not new,
        f"The export has {counted(new.total(), 'row')} more than was certified. "
        f"The first is its row {first_new}, counted from 0.",
    )


def _check_labels(
    evidence: AuditEvidence, fingerprints: list[str], cells: list[str], named: dict[str, str]
) -> None:
    """`named` has the label that each number stands for, if the file has classes."""
    names, separator = evidence.terms.labels, evidence.terms.label_separator
    spellings = Counter(map(plain, names))
    places = {plain(name): at for at, name in enumerate(names) if spellings[plain(name)] == 1}
    exact = {name: at for at, name in enumerate(names)}

    # A label's own name may look like a list, so one cell alone does not tell.
    lists = {cell: list_items(cell) for cell in set(cells) if separator and cell}
    has_lists = None not in lists.values() and bool(named or lists.keys() - exact.keys())
    # Among lists, an empty cell is a row without any label, and an empty list is "none of these".
    nothing = frozenset([UNKNOWN] if separator and has_lists else [])

    def parts_of(cell: str) -> list[str]:
        if separator is None:
            parts = [cell]
        else:
            parts = lists.get(cell) or [] if has_lists else names_in(cell, separator)
        return [named.get(part, part) for part in parts]

    @cache
    def labels_in(cell: str) -> frozenset[int | None]:
        parts = parts_of(cell)
        found = frozenset(exact.get(unguarded(part), places.get(plain(part))) for part in parts)
        return found if cell else nothing

    @cache
    def labels_of(answer: int) -> frozenset[int]:
        return nothing if answer == UNKNOWN else frozenset(evidence.record.task.labels_of(answer))

    labels, final = map(labels_in, cells), map(labels_of, evidence.record.final.tolist())
    certified: list[tuple[str, frozenset[int | None]]] = list(
        zip(evidence.fingerprints, final, strict=True)
    )
    present = list(zip(fingerprints, labels, strict=True))
    if lost := Counter(certified) - Counter(present):
        row = next(row for row, pair in enumerate(certified) if pair in lost)
        (fingerprint, _), new = certified[row], Counter(present) - Counter(certified)
        at = next(at for at, pair in enumerate(present) if pair[0] == fingerprint and pair in new)
        wanted = (separator or "").join(
            names[each] for each in evidence.record.task.labels_of(evidence.record.final.item(row))
        )
        given = (separator or "").join(parts_of(cells[at]))
        if nothing:
            given, wanted = cells[at] and f"[{given}]", f"[{wanted}]"
        raise Unverified(
            f"The export has a changed label in {counted(lost.total(), 'row')}. The first is row "
            f"{row} of the pool, which has {quoted(given)} for {quoted(wanted)}."
        )


def _check_marks(
    evidence: AuditEvidence, covered: Bools, found: Fingerprints, marks: list[str]
) -> None:
    certified = list(zip(evidence.fingerprints, covered.tolist(), strict=True))
    present = [
        (row, mark.strip().lower() in ("true", "1"))
        for row, mark in zip(found.rows, marks, strict=True)
    ]
    if lost := Counter(certified) - Counter(present):
        row = next(row for row, pair in enumerate(certified) if pair in lost)
        raise Unverified(
            f"The export has a changed label_certified in {counted(lost.total(), 'row')}. "
            f"The first is row {row} of the pool."
        )
