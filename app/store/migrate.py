"""Bring a database to this version's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from app.errors import Conflict
from app.store.database import Database
from app.store.database_errors import explained

_PACKAGE = Path(__file__).parent.parent
# A wheel has the migrations inside the package; a checkout has them beside it.
SCRIPTS = next(
    folder / "migrations"
    for folder in (_PACKAGE, _PACKAGE.parent)
    if (folder / "migrations" / "env.py").exists()
)


def is_current(database: Database) -> bool:
    """Whether there is nothing to migrate. A database from a newer version is refused."""
    scripts = ScriptDirectory(SCRIPTS)
    with explained(), database.engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
    if revision is not None and revision not in {s.revision for s in scripts.walk_revisions()}:
        raise Conflict(
            f"This database was written by a newer fewlabel (schema {revision}), and was left "
            "untouched. Upgrade fewlabel to open it."
        )
    return revision == scripts.get_current_head()


def migrate(database: Database) -> None:
    """Upgrade in one transaction, so that a crash leaves the schema as it was."""
    current = is_current(database)
    with explained(), database.engine.connect() as connection:
        if database.file is not None:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # The sqlite3 module would run each CREATE and ALTER outside of any transaction.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        if not current:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
            command.upgrade(config, "head")
        connection.commit()
