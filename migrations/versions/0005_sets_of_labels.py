"""Let an answer be a set of labels"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("queries", sa.Column("label_ids", sa.Text(), nullable=True))
    op.add_column("queries", sa.Column("newest_label_id", sa.Integer(), nullable=True))
