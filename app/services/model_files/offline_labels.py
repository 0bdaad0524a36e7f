"""Label a file with a model file, with no server and no database."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from app.definition.options import FileOptions
from app.geometry.inputs import Progress
from app.services.model_files.model_zip import fitting_together, read_model
from app.services.pools.uploaded_file import Parsed, Upload
from app.services.results.exports import Format, as_text, finals_of
from app.settings import Settings
from app.tables.excel_export import check_fits_excel, write_xlsx
from app.tables.export_formats import Finals


@dataclass(frozen=True)
class LabeledFile:
    """Its rows are in the upload's scratch folder, which must outlast it."""

    parsed: Parsed
    finals: Finals
    format: Format

    @classmethod
    def of(
        cls,
        model_file: Path,
        upload: Upload,
        options: FileOptions,
        format: Format,
        detailed: bool,
        settings: Settings,
        progress: Progress,
    ) -> Self:
        progress("Reading the model", 0)
        model = read_model(model_file, settings)
        progress("Reading the rows", 0)
        parsed = model.read(upload, options, settings.limits)
        if format == "xlsx":
            check_fits_excel(parsed.table)  # Labeling so many rows takes a while.
        progress("Labeling the rows", 0)
        with fitting_together():
            labeling, details = model.label(parsed, settings.limits, detailed, progress)
        return cls(parsed, finals_of(model.definition, labeling, details=details), format)

    def chunks(self, verbatim: bool) -> Iterator[bytes]:
        table, blocks = self.parsed.table, self.parsed.blocks()
        if self.format != "xlsx":
            yield from as_text(table, blocks, self.finals, self.format, verbatim)
            return
        write_xlsx(path := self.parsed.scratch / "workbook", table, blocks, self.finals)
        with path.open("rb") as file:
            yield from iter(partial(file.read, 2**18), b"")
