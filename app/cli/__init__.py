"""The `fewlabel` command.

Each subcommand imports the service only when it runs, so that `--help` is quick.
"""

import io
import sys

import typer

from app.cli import backup, predict, serve, simulate, users, verify
from app.errors import Problem

commands = typer.Typer(
    help="Label a whole data set from a few hundred answers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
commands.command()(serve.serve)
commands.command(cls=simulate.WithSwitches)(simulate.simulate)
commands.command()(predict.predict)
commands.command()(verify.verify)
commands.command()(backup.backup)
commands.add_typer(users.commands, name="users")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, piped output has an encoding that cannot hold every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands()
    except (Problem, OSError) as error:
        sys.exit(f"Error: {error}")
