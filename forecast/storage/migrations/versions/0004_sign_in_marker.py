"""The marker of a database that has been used with sign-in."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table("sign_in_marker", sa.Column("created", sa.BigInteger, nullable=False))
