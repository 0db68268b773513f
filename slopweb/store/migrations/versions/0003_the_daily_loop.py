"""Versions that the user makes, branches, pending messages, instructions and deleted projects."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ADDED: dict[str, dict[str, int | str]] = {
    "project": {"revision": 0, "instructions": ""},
    "turn": {"seq": 0, "first_version": 0, "last_version": 0},
    "version": {"kind": "turn", "title": ""},
}


def upgrade() -> None:
    for table, columns in _ADDED.items():
        for name, default in columns.items():
            kind = sa.Integer() if default == 0 else sa.String()
            op.add_column(table, sa.Column(name, kind, nullable=False, server_default=str(default)))
    op.add_column("project", sa.Column("deleted_at_ms", sa.BigInteger(), nullable=True))
    op.add_column("version", sa.Column("after_turn_id", sa.String(), nullable=True))
    op.create_table(
        "pending",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.String(), nullable=False),
        sa.Column("turn_id", sa.String(), nullable=False),
        sa.Column("shown", sa.JSON(), nullable=False),
        sa.Column("entry", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name="fk_pending_project_id"),
        sa.PrimaryKeyConstraint("id", name="pk_pending"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_pending_project_id", "pending", ["project_id"])

    op.execute("UPDATE turn SET seq = (SELECT min(seq) FROM event WHERE turn_id = turn.id)")
    for column, up_to in (("first_version", "<"), ("last_version", "<=")):
        op.execute(
            f"UPDATE turn SET {column} = (SELECT coalesce(max(number), 0) FROM version"
            " JOIN turn AS maker ON maker.id = version.turn_id"
            f" WHERE version.project_id = turn.project_id AND maker.seq {up_to} turn.seq)"
        )
    version = sa.table("version", sa.column("turn_id"), sa.column("kind"), sa.column("title"))
    event = sa.table(
        "event", sa.column("turn_id"), sa.column("title"), sa.column("payload", sa.JSON)
    )
    prompt = sa.select(sa.func.substr(event.c.payload["prompt"].as_string(), 1, 100)).where(
        event.c.turn_id == version.c.turn_id, event.c.title == "Turn started"
    )
    by_a_turn = version.c.turn_id.is_not(None)
    op.execute(version.update().where(by_a_turn).values(title=prompt.scalar_subquery()))
    op.execute(version.update().where(~by_a_turn).values(kind="start", title="A new app"))
