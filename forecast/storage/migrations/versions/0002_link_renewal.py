"""A link's lifetime, which each publication renews, and its highest version number, which is never reused."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("links", sa.Column("lifetime", sa.BigInteger))
    op.add_column("links", sa.Column("last_version", sa.Integer, nullable=False, server_default="0"))
    own_versions = "FROM versions WHERE versions.token_hash = links.token_hash"
    op.execute(
        f"UPDATE links SET lifetime = expires - (SELECT MIN(created) {own_versions}), "
        f"last_version = (SELECT COALESCE(MAX(number), 0) {own_versions})"
    )
