"""What the subcommands share."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from app.errors import Invalid
from app.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(help="The folder with the database.", show_default="fewlabel-data"),
]
Vectors = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="Your own, as .npy.")
]
Probabilities = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A model's, as .npy: rows by labels."),
]


def read_settings(data_dir: Path | None = None) -> Settings:
    try:
        return Settings() if data_dir is None else Settings(data_dir=data_dir)
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(f"FEWLABEL_{str(first['loc'][0]).upper()}: {first['msg']}.") from error
