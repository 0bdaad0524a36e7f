"""The `fewlabel predict` command."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, BinaryIO, Literal

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from app.cli.common import Probabilities, Vectors, read_settings
from app.definition.options import FileOptions, validated
from app.errors import Invalid
from app.tables.wording import counted

Format = Literal["csv", "jsonl", "xlsx"]
FORMATS: dict[str, Format] = {"": "csv", ".csv": "csv", ".jsonl": "jsonl", ".xlsx": "xlsx"}
READING = "How the file is read"


def predict(
    model: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="model.zip")],
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="As for an upload.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Else the rows are printed."),
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="By default the output's extension tells, or else csv.")
    ] = None,
    details: Annotated[bool, typer.Option("--details", help="Add the probabilities.")] = False,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Put no ' before a CSV cell such as =1+1.")
    ] = False,
    vectors: Vectors = None,
    probabilities: Probabilities = None,
    encoding: Annotated[
        str | None, typer.Option(help="Such as cp1252.", rich_help_panel=READING)
    ] = None,
    delimiter: Annotated[
        str | None, typer.Option(help="What separates the cells.", rich_help_panel=READING)
    ] = None,
    header_row: Annotated[
        int | None, typer.Option(help="From 1, or 0 for none.", rich_help_panel=READING)
    ] = None,
    image_table: Annotated[
        str | None, typer.Option(help="The table in a zip of images.", rich_help_panel=READING)
    ] = None,
) -> None:
    """Label a file of new rows with a pool's model.zip. No certificate covers their labels."""
    reading = {"encoding": encoding, "delimiter": delimiter, "header_row": header_row}
    options = validated(FileOptions, reading | {"image_table": image_table})
    format, settings = format or _format_of(output), read_settings()
    if output is not None:
        _check_target(output, [model, file, vectors, probabilities])
    elif format == "xlsx" and sys.stdout.isatty():
        raise Invalid("A workbook cannot be printed. Name a file for it with --output.")

    from app.services.model_files.offline_labels import LabeledFile
    from app.services.pools.uploaded_file import Upload

    errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, _writing(output) as target:
        scratch, task = Path(folder), bar.add_task("", total=1)

        def show(stage: str, done: float) -> None:
            bar.update(task, description=stage, completed=done)

        model = _on_disk(model, scratch / "model")
        upload = Upload(
            _on_disk(file, scratch / "file"), file.name, vectors, scratch, probabilities
        )
        with bar:
            labeled = LabeledFile.of(model, upload, options, format, details, settings, show)
        for warning in labeled.parsed.table.warnings:
            errors.print(f"Note: {warning}")
        target.writelines(labeled.chunks(verbatim))
    if output is not None:
        errors.print(f"Labeled {counted(labeled.parsed.table.rows, 'row')} into {output}.")


def _format_of(output: Path | None) -> Format:
    if (format := FORMATS.get(output.suffix.lower() if output else "")) is None:
        raise Invalid("End --output in .csv, .jsonl or .xlsx, or else give --format.")
    return format


def _check_target(output: Path, inputs: list[Path | None]) -> None:
    if not output.parent.is_dir():
        raise Invalid(f"There is no folder {output.parent}. Create it, or choose another --output.")
    if output.exists() and any(given and output.samefile(given) for given in inputs):
        raise Invalid(f"{output} is one of the inputs. Choose another --output.")


def _on_disk(given: Path, copy: Path) -> Path:
    """A pipe, such as /dev/stdin, can be read only once, and the readers go back in a file."""
    if given.is_file():
        return given
    with given.open("rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    return copy


@contextmanager
def _writing(output: Path | None) -> Iterator[BinaryIO]:
    """A file is replaced only once all of the new one is written."""
    if output is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif output.exists() and not output.is_file():
        with output.open("wb") as pipe:
            yield pipe
    else:
        place = output.resolve()
        with TemporaryDirectory(dir=place.parent, prefix=".fewlabel-") as folder:
            with (unfinished := Path(folder) / "output").open("wb") as file:
                yield file
            if place.exists():
                shutil.copymode(place, unfinished)
            unfinished.replace(place)
