"""Images, Comms, and the model that a project uses."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "image",
        sa.Column("owner_id", sa.String(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("suffix", sa.String(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("view", sa.String(), nullable=False),
        sa.Column("view_type", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["hash"], ["blob.hash"], name="fk_image_hash"),
        sa.ForeignKeyConstraint(["owner_id"], ["account.id"], name="fk_image_owner_id"),
        sa.ForeignKeyConstraint(["view"], ["blob.hash"], name="fk_image_view"),
        sa.PrimaryKeyConstraint("owner_id", "hash", name="pk_image"),
    )
    op.create_table(
        "piece",
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("previous", sa.String(), nullable=True),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_piece_project_id"),
        sa.PrimaryKeyConstraint("hash", name="pk_piece"),
    )
    op.create_index("ix_piece_project_id", "piece", ["project_id"])

    op.create_table(
        "comm",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("turn_id", sa.String(), nullable=False),
        sa.Column("at_ms", sa.BigInteger(), nullable=False),
        sa.Column("purpose", sa.String(), nullable=False),
        sa.Column("provider", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("request", sa.String(), nullable=False),
        sa.Column("last_message", sa.String(), nullable=True),
        sa.Column("ending", sa.JSON(), nullable=True),
        sa.Column("response", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_comm_project_id"),
        sa.ForeignKeyConstraint(["turn_id"], ["turn.id"], name="fk_comm_turn_id"),
        sa.PrimaryKeyConstraint("id", name="pk_comm"),
    )
    op.create_index("ix_comm_project_id", "comm", ["project_id"])

    op.add_column("project", sa.Column("model_id", sa.String(), nullable=True))
