"""What has been revoked, the order of requests to publish, and why a message waits."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "project", sa.Column("site_requests", sa.Integer(), nullable=False, server_default="0")
    )
    op.add_column("pending", sa.Column("refusal", sa.String(), nullable=False, server_default=""))
    op.create_table(
        "revocation",
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "key", name="pk_revocation"),
    )
