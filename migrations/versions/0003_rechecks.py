"""Record which of a row's rechecks a query belongs to"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("queries", sa.Column("recheck", sa.Integer(), server_default="0", nullable=False))
