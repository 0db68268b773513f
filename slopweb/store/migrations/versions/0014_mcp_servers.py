"""People's MCP servers, and the tools that projects choose of them."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "mcp_server",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("account_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("is_shared", sa.Boolean(), nullable=False),
        sa.Column("shown", sa.String(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.Column("tools", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["account.id"], name="fk_mcp_server_account_id"),
        sa.PrimaryKeyConstraint("id", name="pk_mcp_server"),
        sa.UniqueConstraint("account_id", "name", name="uq_mcp_server_account_id_name"),
    )
    op.create_table(
        "mcp_choice",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("server_id", sa.String(), nullable=False),
        sa.Column("tools", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_mcp_choice_project_id"),
        sa.ForeignKeyConstraint(["server_id"], ["mcp_server.id"], name="fk_mcp_choice_server_id"),
        sa.PrimaryKeyConstraint("project_id", "server_id", name="pk_mcp_choice"),
    )
    op.create_index("ix_mcp_choice_server_id", "mcp_choice", ["server_id"])
