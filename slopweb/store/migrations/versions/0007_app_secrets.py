"""Apps' secrets, what their functions may spend on the model, and whom a preview may reach."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column(
        "project",
        sa.Column(
            "reaches_outside_backend", sa.Boolean(), nullable=False, server_default=sa.false()
        ),
    )
    op.create_table(
        "app_secret",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("side", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.Column("set_at_ms", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_app_secret_project_id"),
        sa.PrimaryKeyConstraint("project_id", "side", "name", name="pk_app_secret"),
    )
    op.create_table(
        "app_allowance",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("daily_tokens", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("mails", sa.Integer(), nullable=False),
        sa.Column("sign_in_mails", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_app_allowance_project_id"),
        sa.PrimaryKeyConstraint("project_id", name="pk_app_allowance"),
    )
