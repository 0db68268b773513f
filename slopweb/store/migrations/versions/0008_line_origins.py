"""Which change wrote each line, and which version a restore brought back."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_NAMED = re.compile(r"(?:Restored|Back to) version (\d+)")


def upgrade() -> None:
    op.add_column("version", sa.Column("restores", sa.Integer(), nullable=True))
    op.create_table(
        "file_origin",
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("blob", sa.String(), nullable=True),
        sa.Column("step", sa.Integer(), nullable=True),
        sa.Column("previous", sa.Integer(), nullable=False),
        sa.Column("previous_blob", sa.String(), nullable=True),
        sa.Column("runs", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_file_origin_project_id"),
        sa.PrimaryKeyConstraint("project_id", "number", name="pk_file_origin"),
    )
    op.create_index(
        "ix_file_origin_path", "file_origin", ["project_id", "path", "version", "number"]
    )
    _find_what_was_restored()


def _find_what_was_restored() -> None:
    """A title names the version, but for an undo, which went back past one turn's versions."""
    connection = op.get_bind()
    listing = sa.text("SELECT project_id, number, kind, title, turn_id FROM version")
    setting = sa.text("UPDATE version SET restores = :to WHERE project_id = :id AND number = :at")
    rows = connection.execute(listing).all()
    turns = {(row.project_id, row.number): row.turn_id for row in rows}
    for project_id, number, kind, title, _ in rows:
        if kind not in ("restore", "branch"):
            continue
        if named := _NAMED.match(title):
            restored = int(named[1])
        else:
            restored, undone = number - 2, turns[project_id, number - 1]
            while undone and turns[project_id, restored] == undone:
                restored -= 1
        connection.execute(setting, {"to": restored, "id": project_id, "at": number})
