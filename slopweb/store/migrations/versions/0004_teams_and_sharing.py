"""Accounts with passwords, members of projects, share links and published sites."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("account", sa.Column("name", sa.String(), nullable=False, server_default=""))
    op.add_column("account", sa.Column("login", sa.String()))
    op.add_column("account", sa.Column("password_hash", sa.String()))
    op.add_column("account", sa.Column("daily_tokens", sa.BigInteger()))
    op.add_column("account", sa.Column("removed_at_ms", sa.BigInteger()))
    op.create_index("ix_account_login", "account", ["login"], unique=True)
    op.add_column(
        "turn", sa.Column("payer_id", sa.String(), nullable=False, server_default="owner")
    )

    op.create_table(
        "invite",
        *_required(sa.String, "id", "token_hash", "note"),
        *_required(sa.BigInteger, "expires_at_ms"),
        *_keys("invite", ["id"], unique=["token_hash"]),
    )
    op.create_table(
        "guess",
        *_required(sa.Integer, "id"),
        *_required(sa.String, "login_hash", "source"),
        *_required(sa.BigInteger, "at_ms"),
        *_keys("guess", ["id"]),
    )
    op.create_table(
        "spending",
        *_required(sa.String, "account_id"),
        *_required(sa.Integer, "day"),
        *_required(sa.BigInteger, "tokens"),
        *_keys("spending", ["account_id", "day"], "account"),
    )
    op.create_table(
        "member",
        *_required(sa.String, "project_id", "account_id", "preview_key"),
        *_required(sa.Boolean, "can_edit"),
        *_keys(
            "member", ["project_id", "account_id"], "project", "account", unique=["preview_key"]
        ),
    )
    op.create_table(
        "share",
        *_required(sa.String, "id", "project_id", "token_hash", "token_end", "preview_key"),
        *_required(sa.Boolean, "includes_chat", "allows_remix"),
        *_required(sa.BigInteger, "created_at_ms"),
        sa.Column("expires_at_ms", sa.BigInteger()),
        *_keys("share", ["id"], "project", unique=["token_hash", "preview_key"]),
    )
    op.create_table(
        "release",
        *_required(sa.String, "project_id"),
        *_required(sa.Integer, "number"),
        *_required(sa.JSON, "manifest"),
        *_required(sa.BigInteger, "published_at_ms"),
        *_keys("release", ["project_id", "number"], "project"),
    )
    op.create_table(
        "site",
        *_required(sa.String, "project_id", "label"),
        sa.Column("live", sa.Integer()),
        *_keys("site", ["project_id"], "project", unique=["label"]),
    )
    project_image = op.create_table(
        "project_image",
        *_required(sa.String, "project_id", "hash"),
        *_keys("project_image", ["project_id", "hash"], "project"),
    )
    for table, column in (
        ("guess", "login_hash"),
        ("guess", "source"),
        ("member", "account_id"),
        ("share", "project_id"),
        ("project_image", "hash"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])

    shown = {
        (project_id, image["hash"])
        for table, column in (("event", "payload"), ("pending", "shown"))
        for project_id, said in op.get_bind().execute(
            sa.table(table, sa.column("project_id"), sa.column(column, sa.JSON)).select()
        )
        for image in filter(None, [*said.get("images", []), said.get("image")])
    }
    op.bulk_insert(project_image, [{"project_id": p, "hash": digest} for p, digest in shown])


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind(), nullable=False) for name in names]


def _keys(
    table: str, primary: list[str], *parents: str, unique: list[str] | None = None
) -> list[sa.Constraint]:
    return [
        sa.PrimaryKeyConstraint(*primary, name=f"pk_{table}"),
        *(
            sa.ForeignKeyConstraint([f"{p}_id"], [f"{p}.id"], name=f"fk_{table}_{p}_id")
            for p in parents
        ),
        *(sa.UniqueConstraint(column, name=f"uq_{table}_{column}") for column in unique or []),
    ]
