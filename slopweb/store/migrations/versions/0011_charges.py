"""What calls cost, and limits on it. The cost of earlier calls is unknown."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("account", sa.Column("cost_limit", sa.BigInteger(), nullable=True))
    op.add_column("turn", sa.Column("cost_limit", sa.BigInteger(), nullable=True))
    op.create_table(
        "charge",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("payer_id", sa.String(), nullable=False),
        sa.Column("at_ms", sa.BigInteger(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=True),
        sa.Column("turn_id", sa.String(), nullable=True),
        sa.Column("seq", sa.Integer(), nullable=False),
        sa.Column("lease_token", sa.String(), nullable=True),
        sa.Column("nanos", sa.BigInteger(), nullable=True),
        sa.Column("is_estimate", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_charge"),
    )
    for column in ("at_ms", "project_id", "turn_id"):
        op.create_index(f"ix_charge_{column}", "charge", [column])
    op.execute(
        "INSERT INTO charge (payer_id, at_ms, project_id, turn_id, seq, is_estimate) "
        "SELECT turn.payer_id, comm.at_ms, comm.project_id, comm.turn_id, 0, false "
        "FROM comm JOIN turn ON turn.id = comm.turn_id"
    )
