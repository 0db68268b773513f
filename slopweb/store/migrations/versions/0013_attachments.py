"""Attached files that are not pictures, and the parts of a very tall picture."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("image", sa.Column("parts", sa.JSON(), nullable=True))
    op.create_table(
        "document",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("owner_id", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=True),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("suffix", sa.String(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("description", sa.String(), nullable=False),
        sa.Column("pages", sa.JSON(), nullable=False),
        sa.Column("kept_at_ms", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["owner_id"], ["account.id"], name="fk_document_owner_id"),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_document_project_id"),
        sa.ForeignKeyConstraint(["hash"], ["blob.hash"], name="fk_document_hash"),
        sa.PrimaryKeyConstraint("id", name="pk_document"),
    )
    for column in ("owner_id", "project_id", "hash"):
        op.create_index(f"ix_document_{column}", "document", [column])
