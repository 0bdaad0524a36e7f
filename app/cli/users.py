"""`fewlabel users`. It works beside a running server, for an admin who is locked out."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import DataDir, read_settings

commands = typer.Typer(
    help="Add, list and disable users, and reset passwords.", no_args_is_help=True
)

Password = Annotated[
    str,
    typer.Option(prompt=True, hide_input=True, confirmation_prompt=True, help="Asked if absent."),
]


@commands.command()
def add(
    name: str,
    password: Password,
    role: Annotated[str, typer.Option(help="admin or annotator.")] = "annotator",
    pool: Annotated[list[int] | None, typer.Option(help="The id of a pool; repeat it.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Add a user, and print their token."""
    from app.definition.options import validated
    from app.services import startup
    from app.services.people import user_management

    new = validated(user_management.NewUser, {"name": name, "role": role, "pools": pool or []})
    with startup.visiting(read_settings(data_dir), create=True) as database:
        user, token, _ = user_management.add(database, new, password)
    typer.echo(f"Added {user.role} {user.name}. Their token: {token}")


@commands.command("list")
def list_users(data_dir: DataDir = None) -> None:
    """List the users."""
    from app.services import startup
    from app.services.paging import Window
    from app.services.people import user_management

    with startup.visiting(read_settings(data_dir)) as database:
        cursor: str | None = ""
        while cursor is not None:
            page = user_management.listing(database, Window(cursor=cursor))
            for user in page.items:
                state = "disabled" if user.disabled else "active" if user.joined else "invited"
                typer.echo(f"{user.id}\t{user.role}\t{state}\t{user.name}")
            cursor = page.next_cursor


@commands.command()
def disable(name: str, data_dir: DataDir = None) -> None:
    """Shut a user out. Their answers stay."""
    _set_disabled(name, True, data_dir)


@commands.command()
def enable(name: str, data_dir: DataDir = None) -> None:
    """Let a disabled user back in."""
    _set_disabled(name, False, data_dir)


@commands.command()
def reset_password(name: str, password: Password, data_dir: DataDir = None) -> None:
    """Set a new password, and log the user out everywhere."""
    from app.services import startup
    from app.services.people import user_management

    with startup.visiting(read_settings(data_dir)) as database:
        user_management.reset_password(database, user_management.id_of(database, name), password)
    typer.echo(f"{name} has a new password.")


def _set_disabled(name: str, disabled: bool, data_dir: Path | None) -> None:
    from app.services import startup
    from app.services.people import user_management

    with startup.visiting(read_settings(data_dir)) as database:
        user_management.change(
            database,
            user_management.id_of(database, name),
            user_management.UserChange(disabled=disabled),
        )
    typer.echo(f"{name} is {'disabled' if disabled else 'enabled'}.")
