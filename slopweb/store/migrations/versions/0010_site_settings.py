"""Sites' former names, domains, link previews and audiences, and their visits and errors."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    for column in (
        sa.Column("domain", sa.String(), nullable=True),
        sa.Column("wanted_domain", sa.String(), nullable=True),
        sa.Column("title", sa.String(), nullable=False, server_default=""),
        sa.Column("description", sa.String(), nullable=False, server_default=""),
        sa.Column("audience", sa.String(), nullable=False, server_default="public"),
        sa.Column("password_hash", sa.String(), nullable=True),
        sa.Column("webhooks", sa.JSON(), nullable=False, server_default="[]"),
    ):
        op.add_column("site", column)
    op.create_index("ix_site_domain", "site", ["domain"], unique=True)
    op.create_table(
        "former_name",
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_former_name_project_id"),
        sa.PrimaryKeyConstraint("label", name="pk_former_name"),
    )
    op.create_index("ix_former_name_project_id", "former_name", ["project_id"])
    op.create_table(
        "site_image",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_site_image_project_id"),
        sa.PrimaryKeyConstraint("project_id", "kind", name="pk_site_image"),
    )
    op.create_table(
        "site_visits",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_site_visits_project_id"),
        sa.PrimaryKeyConstraint("project_id", "day", "path", name="pk_site_visits"),
    )
    op.create_table(
        "site_error",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("file", sa.String(), nullable=True),
        sa.Column("line", sa.Integer(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("seen_at_ms", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_site_error_project_id"),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_site_error"),
    )
