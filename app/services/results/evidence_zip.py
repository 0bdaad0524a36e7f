"""The format of evidence.zip, written and read. docs/evidence.md describes it."""

import csv
import io
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path, PureWindowsPath
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from pydantic import ValidationError

from app.arrays import UNKNOWN, Ints, relabeled
from app.definition.options import in_words
from app.errors import Unverified
from app.geometry.matrices import spans
from app.learners.audit.frozen import PIECE_ROWS, frozen_file
from app.learners.audit.record import AuditRecord, AuditTerms, Draw
from app.learners.audit.standing import Basis
from app.learners.knowledge import Opinion, renumbered
from app.learners.tasks import DEFAULT_TASK, MULTI_LABEL, task_named
from app.learners.tasks.task import Task
from app.limits import Limits
from app.tables.export_formats import csv_lines, guarded

TERMS = "terms.json"
HEADERS = {
    "frozen.csv": ["row", "label_number", "weight"],
    "labels.csv": ["row", "fingerprint", "frozen_label", "final_label", "basis"],
    "draws.csv": ["draw", "row", "rechecks", "outcome"],
    "answers.csv": ["row", "person", "recheck", "kind", "label", "state"],
}
BASES = [basis.name.lower() for basis in Basis]
OUTCOMES = {"agreed": (True, False), "wrong": (False, False), "corrected": (False, True)}


class EvidenceTerms(AuditTerms):
    format: Literal[1] = 1
    pool: str
    started_at: datetime
    labels: list[str]
    label_separator: str | None = None  # Between a row's labels in the export, if it has several.
    columns: list[str]  # The export's columns that a fingerprint covers, in this order.
    column_sums: list[int]
    sha256: dict[str, str]  # Of each other file.


@dataclass(frozen=True)
class AuditEvidence:
    terms: EvidenceTerms
    record: AuditRecord
    fingerprints: list[str]


def write_evidence(path: Path, evidence: AuditEvidence) -> str:
    """Returns the hash of the terms, which hold those of the other files."""
    record, terms = evidence.record, evidence.terms
    task, frozen = record.frozen_today()
    cell = cache(partial(_cell, task, terms.labels))
    columns = map(_listed, (frozen, record.final, record.basis))
    by_row = zip(evidence.fingerprints, *columns, strict=True)
    outcomes = {flags: outcome for outcome, flags in OUTCOMES.items()}
    tables: dict[str, Iterator[Any]] = {
        "labels.csv": (
            (row, fingerprint, cell(label), cell(final), BASES[basis])
            for row, (fingerprint, label, final, basis) in enumerate(by_row)
        ),
        "draws.csv": (
            (number, draw.row, " ".join(map(str, draw.asked)), outcomes[draw[2:]])
            for number, draw in enumerate(record.draws, start=1)
        ),
        "answers.csv": (
            (row, said.person, said.recheck, _kind(said), cell(said.answer), state)
            for state, by_row in (("stands", record.opinions), ("undone", record.undone))
            for row in sorted(by_row)
            for said in by_row[row]
        ),
    }
    files = {name: _csv_pieces(HEADERS[name], lines) for name, lines in tables.items()}
    files["frozen.csv"] = frozen_file(
        record.frozen, record.frozen_task, record.weights, record.tiers
    )
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        hashes = {name: _write_file(archive, name, pieces) for name, pieces in files.items()}
        whole = terms.model_copy(update={"sha256": hashes}).model_dump_json(indent=2)
        return _write_file(archive, TERMS, [whole.encode()])


def _listed(values: Ints) -> Iterator[int]:
    return chain.from_iterable(values[span].tolist() for span in spans(len(values), PIECE_ROWS))


def _csv_pieces(header: Sequence[str], lines: Iterator[Any]) -> Iterator[bytes]:
    yield csv_lines([header])
    while piece := list(islice(lines, PIECE_ROWS)):
        yield csv_lines(piece)


def _write_file(archive: ZipFile, name: str, pieces: Iterable[bytes]) -> str:
    """Returns the file's hash."""
    digest = sha256()
    with archive.open(name, "w", force_zip64=True) as file:
        for piece in pieces:
            file.write(piece)
            digest.update(piece)
    return digest.hexdigest()


def _cell(task: Task, names: list[str], answer: int) -> str:
    """A label's name, or a JSON list of names where a row has several."""
    written = "" if answer == UNKNOWN else task.written(answer, names)
    return guarded(written) if isinstance(written, str) else json.dumps(written, ensure_ascii=False)


def read_evidence(path: Path, limits: Limits) -> tuple[AuditEvidence, str, list[str]]:
    """The evidence, its hash, and the names of its files that no longer have their own."""
    files = _unpacked(path, limits)
    digest = sha256(files[TERMS]).hexdigest()
    try:
        terms = EvidenceTerms.model_validate_json(files.pop(TERMS))
    except ValidationError as error:
        raise Unverified(f"{TERMS} is not as it should be. {in_words(error.errors())}") from error
    changed = [n for n, held in files.items() if sha256(held).hexdigest() != terms.sha256.get(n)]
    lines = _Lines(files)
    try:
        return _parsed(terms, lines), digest, changed
    except (ValueError, TypeError, LookupError, OverflowError, csv.Error) as error:
        raise Unverified(f"{lines.place} is not as it should be: {error}.") from error


def _unpacked(path: Path, limits: Limits) -> dict[str, bytes]:
    """The files may be in a folder, as they are if someone has unpacked and zipped them again."""
    try:
        with ZipFile(path) as archive:
            entries = {PureWindowsPath(it.filename).name: it for it in archive.infolist()}
            if missing := [name for name in (TERMS, *HEADERS) if name not in entries]:
                raise Unverified(f"{path.name} has no {missing[0]}. Give an audit's evidence.zip.")
            limits.check_unpacked(sum(e.file_size for e in entries.values()), path.stat().st_size)
            return {name: archive.read(entries[name]) for name in (TERMS, *HEADERS)}
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise Unverified(
            f"{path.name} is not a whole zip file. Give the evidence first, and then the export."
        ) from error


class _Lines:
    """Reads the files' lines, and knows where it is."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._files, self.place = files, TERMS

    def of(self, name: str, first_number: int | None = None, *more: str) -> Iterator[list[str]]:
        """With `first_number`, the first column has to count up from it, and is left out.

        The file has `more` columns than usual, if any are named.
        """
        self.place = name
        lines = csv.reader(io.StringIO(self._files[name].decode("utf-8-sig"), newline=""))
        if next(lines, None) != (header := [*HEADERS[name], *more]):
            raise ValueError(f"its header is not {','.join(header)}")
        for number, cells in enumerate(lines, start=first_number or 0):
            self.place = f"Line {lines.line_num} of {name}"
            if first_number is not None and cells[:1] != [str(number)]:
                raise ValueError(f"{HEADERS[name][0]} {number} is missing")
            yield cells if first_number is None else cells[1:]
        self.place = name


class _Answers:
    """Numbers the distinct cells of a column as they come, and then the task numbers them."""

    def __init__(self, labels_in: Callable[[str], list[int] | None]) -> None:
        self._labels_in = labels_in
        self._places: dict[str, int] = {}
        self._sets: list[list[int]] = []

    def place(self, cell: str) -> int:
        if cell not in self._places:
            labels = self._labels_in(cell)
            self._places[cell] = UNKNOWN if labels is None else len(self._sets)
            self._sets += [] if labels is None else [labels]
        return self._places[cell]

    def numbered(self, task: Task) -> tuple[Task, list[int]]:
        """The answer for each place."""
        if any(not 0 <= label < task.classes for labels in self._sets for label in labels):
            raise ValueError("it names a label that there is not")
        task, answers = task.answers_of(self._sets)
        return task, answers.tolist()


def _frozen(
    terms: EvidenceTerms, lines: _Lines, task: Task
) -> tuple[Task, Ints, Ints, Ints | None]:
    def labels_in(cell: str) -> list[int] | None:
        labels = list(map(int, cell.split() if task.is_multi else [cell]))
        return None if labels == [UNKNOWN] else labels

    more, answers = [] if terms.certificate.tier is None else ["tier"], _Answers(labels_in)
    cells = [
        [answers.place(label), *map(int, rest)] for label, *rest in lines.of("frozen.csv", 0, *more)
    ]
    places, weights, *tiers = np.array(cells, np.int32).reshape(len(cells), 2 + len(more)).T
    task, numbers = answers.numbered(task)
    return task, relabeled(places, numbers), weights, tiers[0] if tiers else None


def _parsed(terms: EvidenceTerms, lines: _Lines) -> AuditEvidence:
    is_multi = terms.label_separator is not None
    places = {name if is_multi else guarded(name): at for at, name in enumerate(terms.labels)}

    def labels_in(cell: str) -> list[int] | None:
        return (
            [places[name] for name in (json.loads(cell) if is_multi else [cell])] if cell else None
        )

    if not set(terms.label_places) <= set(range(len(terms.labels))):
        raise ValueError("label_places names a label that there is not")
    task_of = partial(task_named, MULTI_LABEL if is_multi else DEFAULT_TASK)
    frozen_task, frozen, weights, tiers = _frozen(terms, lines, task_of(len(terms.label_places)))
    answers, fingerprints, named, final, basis = _Answers(labels_in), [], [], [], []
    for fingerprint, was, label, kind in lines.of("labels.csv", 0):
        fingerprints.append(fingerprint)
        named.append(answers.place(was))
        final.append(answers.place(label))
        basis.append(BASES.index(kind))
    draws = [
        Draw(int(row), list(map(int, asked.split())), *OUTCOMES[outcome])
        for row, asked, outcome in lines.of("draws.csv", 1)
    ]
    said: dict[str, dict[int, list[Opinion]]] = {"stands": {}, "undone": {}}
    for number, person, recheck, kind, label, state in lines.of("answers.csv"):
        opinion = Opinion(int(person), answers.place(label), kind == "ruling", int(recheck))
        if kind != _kind(opinion) or not 0 <= int(number) < len(final):
            raise ValueError("its row, kind and label do not fit together")
        said[state].setdefault(int(number), []).append(opinion)
    task, numbers = answers.numbered(task_of(len(terms.labels)))
    record = AuditRecord(
        terms,
        frozen,
        weights,
        tiers,
        relabeled(np.array(final, np.int32), numbers),
        np.array(basis, np.int8),
        draws,
        {row: renumbered(each, numbers) for row, each in said["stands"].items()},
        {row: list(renumbered(each, numbers)) for row, each in said["undone"].items()},
        frozen_task,
        task,
    )
    lines.place, expected = "labels.csv", record.frozen_today()[1].tolist()
    for row, label in enumerate(relabeled(np.array(named, np.int32), numbers).tolist()):
        if label != expected[row]:
            raise ValueError(f"the frozen label of row {row} is not the one in frozen.csv")
    return AuditEvidence(terms, record, fingerprints)


def _kind(said: Opinion) -> str:
    return "ruling" if said.ruling else "skip" if said.answer == UNKNOWN else "answer"
