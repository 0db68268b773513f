"""Turns that are queued and taken up again, and what several processes and a restore need."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table, name, kind, default in (
        ("turn", "failed_tries", sa.Integer(), "0"),
        ("turn", "by_command", sa.Boolean(), sa.false()),
        ("transcript", "type", sa.String(), ""),
        ("image", "kept_at_ms", sa.BigInteger(), str(time.time_ns() // 1_000_000)),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.add_column("turn", sa.Column("model_id", sa.String()))
    op.add_column("project", sa.Column("restored_at_ms", sa.BigInteger()))
    op.create_table(
        "secret",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_secret"),
    )
    for table, column in (
        ("turn", "parent_id"),
        ("comm", "turn_id"),
        ("version", "turn_id"),
        ("image", "hash"),
        ("image", "view"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])

    transcript = sa.table("transcript", sa.column("type"), sa.column("entry", sa.JSON))
    op.execute(transcript.update().values(type=transcript.c.entry["type"].as_string()))
    op.execute(
        "UPDATE turn SET model_id = (SELECT model_id FROM project WHERE id = turn.project_id)"
        " WHERE lease_token IS NOT NULL"
    )
