"""The export as a zip of pictures with a folder for each label, and the CSV export beside them."""

import re
import time
from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from app.arrays import UNKNOWN
from app.tables.column_names import name_key
from app.tables.export_formats import export_csv
from app.tables.labeled_rows import LabeledRows
from app.tables.table import Picture

# Under the name metadata.csv, Hugging Face would no longer take the folders for labels.
TABLE = "export.csv"
UNLABELED, NO_LABEL = "_unlabeled", "_none"

_SUFFIXES = {"image/jpeg": ".jpg", "image/png": ".png", "image/webp": ".webp"}
# What Windows forbids, and the marks that turn the direction of text.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]')
_DEVICE = re.compile(r"^(con|prn|aux|nul|(?:com|lpt)[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)
# Loaders pass over a folder that starts with a dot or two underscores, and Windows trims the end.
_HIDING = re.compile(r"^[._]+ ?$|^[._]+|[. ]$")
_LONGEST_BYTES = 100


def write_folders(path: Path, rows: LabeledRows, verbatim: bool) -> None:
    folders, now = folder_names(rows.labels), time.localtime()[:6]

    def entry(name: str, method: int) -> ZipInfo:
        made = ZipInfo(name, now)
        made.compress_type, made.external_attr = method, 0o100644 << 16
        return made

    with ZipFile(path, "w") as zipped:
        for picture, name in named_pictures(rows):
            if (answer := int(rows.finals.labels[picture.row])) == UNKNOWN:
                places = [UNLABELED]
            else:
                places = [folders[label] for label in rows.names_of(answer)] or [NO_LABEL]
            for folder in places:
                zipped.writestr(entry(f"{folder}/{name}", ZIP_STORED), picture.data)
        with zipped.open(entry(TABLE, ZIP_DEFLATED), "w", force_zip64=True) as file:
            file.writelines(export_csv(rows.table, rows.blocks(), rows.finals, verbatim))


def named_pictures(rows: LabeledRows) -> Iterator[tuple[Picture, str]]:
    """Each picture with a file's name: its row, its own name, and the ending of its format."""
    table = rows.table
    digits = len(str(table.rows - 1))
    paths: Iterator[str] = repeat("", table.rows)  # One that is drawn from numbers has no name.
    if table.has_images:
        column = 0 if table.format == "images" else min(table.picture_columns)
        paths = (cell for block in rows.blocks() for cell in block.column(column))
    for picture, path in zip(rows.pictures(), paths, strict=True):
        stem = re.sub(r"\.\w{3,4}$", "", re.split(r"[/\\]", path)[-1])
        name = "-".join(filter(None, [f"{picture.row:0{digits}}", _allowed(stem)]))
        yield picture, name + _SUFFIXES[picture.media_type]


def folder_names(labels: Sequence[str]) -> dict[str, str]:
    """A folder for each label that every system can make, also one that ignores case."""
    wanted = {label: _DEVICE.sub(r"\1_", _HIDING.sub("_", _allowed(label))) for label in labels}
    taken, folders = {TABLE, UNLABELED, NO_LABEL}, {}
    # A label that needs no change keeps its name.
    for label in sorted(labels, key=lambda label: wanted[label] != label):
        name, number = wanted[label], 1
        stem = name.rstrip("_") or "label"
        while name_key(name) in taken:
            name = f"{stem}_{(number := number + 1)}"
        taken.add(name_key(name))
        folders[label] = name
    return folders


def _allowed(name: str) -> str:
    return _FORBIDDEN.sub("_", name).encode()[:_LONGEST_BYTES].decode(errors="ignore")
