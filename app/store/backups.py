"""Copy a database, as of one moment, to a SQLite file."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import insert, select

from app.errors import Conflict
from app.store.database import Database
from app.store.database_errors import explained
from app.store.migrate import is_current, migrate
from app.store.schema import Base


def back_up(database: Database, target: Path) -> None:
    """`target` appears only once it is complete, and only its owner can read it."""
    if target.exists() and target.stat().st_size:
        raise Conflict(f"{target} exists already. Remove it, or choose another name.")
    with explained(), TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
        partial = Path(folder) / "partial.db"
        if database.file is None:
            _copy_tables(database, partial)
        else:
            with database.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(partial),))
        partial.chmod(0o600)
        partial.replace(target)


def _copy_tables(database: Database, target: Path) -> None:
    if not is_current(database):
        raise Conflict("This database has an older schema. Back it up with pg_dump.")
    with closing(Database(target)) as copy, database.engine.connect() as source:
        migrate(copy)
        source.execution_options(isolation_level="REPEATABLE READ", yield_per=64)
        with copy.write() as session:
            for table in Base.metadata.sorted_tables:
                for records in source.execute(select(table)).mappings().partitions():
                    session.execute(insert(table), [dict(record) for record in records])
