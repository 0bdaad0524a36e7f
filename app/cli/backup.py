"""The `fewlabel backup` command."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import DataDir, read_settings


def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The SQLite file to write.")],
    data_dir: DataDir = None,
) -> None:
    """Copy the whole database as of one moment. The server can keep running."""
    from app.services import startup

    startup.backup(read_settings(data_dir), file)
    typer.echo(f"Saved {file}. To restore it, serve a folder that holds it as fewlabel.db.")
