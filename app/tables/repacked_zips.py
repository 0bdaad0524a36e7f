"""Finds the files of a zip of fewlabel's own, also after someone unpacked and zipped it again."""

from zipfile import ZipFile, ZipInfo

from app.errors import Invalid
from app.tables.wording import listed


def files_beside(zipped: ZipFile, manifest: str, noun: str) -> dict[str, ZipInfo]:
    """The entries by their paths from the manifest's folder. There are none without a manifest."""
    # Windows PowerShell writes paths with backslashes.
    entries = {entry.filename.replace("\\", "/"): entry for entry in zipped.infolist()}
    found = [path for path in entries if path.rpartition("/")[2] == manifest]
    depth = min((path.count("/") for path in found), default=0)
    folders = [path.removesuffix(manifest) for path in found if path.count("/") == depth]
    if len(folders) > 1:
        raise Invalid(f"The zip has more than one {noun}, in {listed(folders)}. Zip only one.")
    return {
        path.removeprefix(folder): entry
        for folder in folders
        for path, entry in entries.items()
        if path.startswith(folder)
    }
