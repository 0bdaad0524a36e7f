"""Recognizes the exports of other labeling tools, and knows what their columns are for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from app.tables.column_names import words_of
from app.tables.table import Table

_LABEL_STUDIO_FLAT = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_PRODIGY = {"label", "answer", "accept", "options", "config", "tokens", "spans", "meta", "score"}
_QUALTRICS = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|responseid"
    r"|recipient(lastname|firstname|email)|externalreference|location(latitude|longitude)"
    r"|distributionchannel|userlanguage"
)


@dataclass(frozen=True)
class Export:
    """Each field holds positions of columns."""

    records: set[int] = field(default_factory=set)  # about the labeling, and not about the rows
    answers: list[int] = field(default_factory=list)  # the labels that were given in the tool
    contents: set[int] = field(default_factory=set)  # nested fields that describe the rows


def export_of(table: Table) -> Export:
    """What is known of the table's columns from the tool that wrote it; for most files nothing."""
    places = {table.columns[at]: at for at in table.file_columns}

    def among(names: Sequence[str] | set[str]) -> list[int]:
        return [at for name, at in places.items() if name in names and table.profiles[at].filled]

    if contents := _label_studio_data(table, places):
        answers = [
            at for at, nested in table.fields.items() if _is_choice(table, at, nested.parent)
        ]
        return Export(set(places.values()) - {places["data"]}, answers, contents)
    if {"annotation_id", "annotator", "id"} <= places.keys():
        # JSON-MIN has the data first, then the id, then the answers. The CSV export is sorted.
        between = range(places["id"] + 1, places["annotator"]) if "json" in table.format else ()
        records = set(among(_LABEL_STUDIO_FLAT | {"agreement"}))
        return Export(records, [at for at in between if at not in records])
    if is_prodigy(table):
        records = set(among(_PRODIGY | {name for name in places if name.startswith("_")}))
        return Export(records, among(["accept"]) or among(["label"]))
    if is_doccano(table) and (answers := among(["label", "cats"])):
        return Export({places["Comments"]}, answers)
    squeezed = {"".join(words_of(name)): at for name, at in places.items()}
    if {"startdate", "enddate", "responseid"} <= squeezed.keys():
        return Export({at for name, at in squeezed.items() if _QUALTRICS.fullmatch(name)})
    if table.format == "ris" and (texts := among(["title", "abstract"])):
        return Export(set(places.values()) - set(texts))
    return Export()


def is_prodigy(table: Table) -> bool:
    return {"_input_hash", "_task_hash"} <= set(table.columns)


def is_doccano(table: Table) -> bool:
    return {"Comments", "id"} <= set(table.columns)


def _label_studio_data(table: Table, places: dict[str, int]) -> set[int]:
    if not places.keys() & {"annotations", "completions", "predictions"}:
        return set()
    return {
        at
        for at, nested in table.fields.items()
        if nested.parent == places.get("data") and not nested.is_list
    }


def _is_choice(table: Table, at: int, parent: int) -> bool:
    """Only the choices of an annotation are stored as a field that is not gathered into a list."""
    return table.columns[parent] in ("annotations", "completions") and not table.fields[at].is_list
