"""The schema. A change here needs a migration, and a test fails until it has one."""

import secrets
import time
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, UniqueConstraint, text
from sqlmodel import Field, SQLModel

Manifest = dict[str, str]
"""Each file's path and the hash of its content."""

metadata = SQLModel.metadata
metadata.naming_convention = {
    "pk": "pk_%(table_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
}


DAY_MS = 86_400_000


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def new_id() -> str:
    return secrets.token_hex(6)


def new_preview_key() -> str:
    """Returns the unguessable first label of a preview's host name."""
    return secrets.token_hex(16)


class Account(SQLModel, table=True):
    """A person on this server. A removed account stays, so that its turns keep their name."""

    id: str = Field(default_factory=new_id, primary_key=True)
    name: str = ""
    login: str | None = Field(default=None, unique=True, index=True)
    """The name as it is compared. None for an account that cannot sign in with a password."""
    password_hash: str | None = None
    daily_tokens: int | None = Field(default=None, sa_type=BigInteger)
    cost_limit: int | None = Field(default=None, sa_type=BigInteger)
    """What a turn of theirs may cost before it asks, in billionths of a US dollar."""
    created_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)
    removed_at_ms: int | None = Field(default=None, sa_type=BigInteger)


class SignIn(SQLModel, table=True):
    """A signed-in browser. Only the hash of its cookie is kept."""

    __tablename__ = "sign_in"

    token_hash: str = Field(primary_key=True)
    account_id: str = Field(foreign_key="account.id")
    created_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)
    browser: str = ""
    """Such as "Firefox on Windows"."""


class Identity(SQLModel, table=True):
    """The person at an OpenID Connect provider who may sign in to an account."""

    id: str = Field(primary_key=True)
    """The hash of the issuer and the subject."""
    account_id: str = Field(foreign_key="account.id", unique=True)
    label: str
    """What the provider calls them. It is shown, and decides nothing."""


class Invite(SQLModel, table=True):
    id: str = Field(default_factory=new_id, primary_key=True)
    token_hash: str = Field(unique=True)
    note: str
    expires_at_ms: int = Field(sa_type=BigInteger)


class Revocation(SQLModel, table=True):
    """A record of revoked access. Restoring an older backup does not bring that access back."""

    kind: str = Field(primary_key=True)
    key: str = Field(primary_key=True)


class Guess(SQLModel, table=True):
    """A password that was wrong, or is still being checked."""

    id: int | None = Field(default=None, primary_key=True)
    login_hash: str = Field(index=True)
    """The name is hashed, as people type their passwords into its field by mistake."""
    source: str = Field(index=True)
    at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)


class Spending(SQLModel, table=True):
    account_id: str = Field(foreign_key="account.id", primary_key=True)
    day: int = Field(primary_key=True)
    """The number of days since 1970, in UTC."""
    tokens: int = Field(default=0, sa_type=BigInteger)


class Charge(SQLModel, table=True):
    """What one call of a model cost. It outlives its project, as the money stays spent."""

    id: int | None = Field(default=None, primary_key=True)
    payer_id: str
    at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger, index=True)
    project_id: str | None = Field(default=None, index=True)
    turn_id: str | None = Field(default=None, index=True)
    """None for a call that an app made."""
    seq: int = 0
    """The sequence number of the project's last event before the call, or 0 if not known."""
    lease_token: str | None = None
    """It is set until the call ends. Under any but the turn's lease, the call was lost."""
    nanos: int | None = Field(default=None, sa_type=BigInteger)
    """Billionths of a US dollar, or None if that is not known."""
    is_estimate: bool = False


class Secret(SQLModel, table=True):
    """The vault of a server on PostgreSQL, whose processes share no folder."""

    name: str = Field(primary_key=True)
    content: bytes


class Project(SQLModel, table=True):
    id: str = Field(default_factory=new_id, primary_key=True)
    owner_id: str = Field(foreign_key="account.id", index=True)
    title: str
    head_turn_id: str | None = None
    """The latest turn. The conversation is this turn and its ancestors."""
    last_seq: int = 0
    preview_key: str = Field(default_factory=new_preview_key, unique=True)
    """The owner's preview key.

    Each member and each link has another, which ends with their access.
    """
    preview_revision: int = 0
    build_problems: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    model_id: str | None = None
    """The model that it last used or was switched to."""
    instructions: str = ""
    revision: int = 0
    """Counts the changes that are not events: to its versions and its pending messages."""
    site_requests: int = 0
    """Counts the requests to publish and to unpublish. Only the latest takes effect."""
    created_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)
    updated_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)
    deleted_at_ms: int | None = Field(default=None, sa_type=BigInteger)
    restored_at_ms: int | None = Field(default=None, sa_type=BigInteger)
    """When a restore from a backup last replaced the log that watchers had followed."""
    reaches_outside_backend: bool = False
    """Whether an editor has let its preview reach the app's Supabase project elsewhere."""

    def touch(self) -> None:
        self.revision, self.updated_at_ms = self.revision + 1, now_ms()


class Member(SQLModel, table=True):
    project_id: str = Field(foreign_key="project.id", primary_key=True)
    account_id: str = Field(foreign_key="account.id", primary_key=True, index=True)
    can_edit: bool
    preview_key: str = Field(default_factory=new_preview_key, unique=True)


class Share(SQLModel, table=True):
    """A link for guests. Only the hash of its token is kept."""

    id: str = Field(default_factory=new_id, primary_key=True)
    project_id: str = Field(foreign_key="project.id", index=True)
    token_hash: str = Field(unique=True)
    token_end: str
    """The token's last few characters, to tell the links apart by."""
    includes_chat: bool
    allows_remix: bool
    preview_key: str = Field(default_factory=new_preview_key, unique=True)
    created_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)
    expires_at_ms: int | None = Field(default=None, sa_type=BigInteger)


class Release(SQLModel, table=True):
    """The production build of one version. Unlike a preview it is stored, so it never changes."""

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    number: int = Field(primary_key=True)
    """The number of the version that was built."""
    manifest: Manifest = Field(sa_type=JSON)
    """The hash of each built file, by the path of its URL."""
    published_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)


class Site(SQLModel, table=True):
    """A project's public address. It is kept while nothing is published there."""

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    label: str = Field(unique=True)
    live: int | None = None
    """The number of the release that it serves."""
    domain: str | None = Field(default=None, unique=True, index=True)
    """A domain of its own, which DNS has proved."""
    wanted_domain: str | None = None
    """The domain that takes that one's place once it is proved."""
    title: str = ""
    description: str = ""
    audience: str = "public"
    password_hash: str | None = None
    webhooks: list[str] = Field(default_factory=list, sa_type=JSON)
    """The functions that anyone may call, whatever the audience."""


class FormerName(SQLModel, table=True):
    """A label that a site once had. It redirects to the site, and no other can take it."""

    __tablename__ = "former_name"

    label: str = Field(primary_key=True)
    project_id: str = Field(foreign_key="project.id", index=True)


class SiteImage(SQLModel, table=True):
    """A site's icon, or its picture for link previews."""

    __tablename__ = "site_image"

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    kind: str = Field(primary_key=True)
    name: str
    """A file name that changes with the content."""
    content: bytes


class SiteVisits(SQLModel, table=True):
    """How often one page of a site was opened on one day. Nothing says by whom."""

    __tablename__ = "site_visits"

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    day: int = Field(primary_key=True)
    path: str = Field(primary_key=True)
    """Empty for all the pages that are past the day's limit."""
    count: int = Field(default=0, sa_type=BigInteger)


class SiteError(SQLModel, table=True):
    """A group of like errors in visitors' browsers. Anyone can write its message and its path."""

    __tablename__ = "site_error"

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    id: str = Field(primary_key=True)
    message: str
    path: str
    file: str | None = None
    line: int | None = None
    version: int | None = None
    """The number of the version that has this file and line."""
    count: int = Field(default=0, sa_type=BigInteger)
    seen_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)


class AppSecret(SQLModel, table=True):
    """A value for an app's functions, encrypted with the vault's `secrets.key`."""

    __tablename__ = "app_secret"

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    side: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    sealed: bytes
    set_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)


class AppAllowance(SQLModel, table=True):
    """The tokens that an app's functions may use a day, and what the app has used on `day`."""

    __tablename__ = "app_allowance"

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    daily_tokens: int = Field(default=0, sa_type=BigInteger)
    day: int = 0
    tokens: int = Field(default=0, sa_type=BigInteger)
    mails: int = 0
    sign_in_mails: int = 0


class Tree(SQLModel, table=True):
    """A project's manifests, kept apart from the project's row because watchers poll that."""

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    current: Manifest = Field(sa_type=JSON)
    built: Manifest = Field(sa_type=JSON)
    """The files as of the last build, good or not."""
    previewed: Manifest = Field(sa_type=JSON)
    """The files as of the last good build."""


class Blob(SQLModel, table=True):
    hash: str = Field(primary_key=True)
    content: bytes


class ImageRow(SQLModel, table=True):
    """An uploaded or generated image that has been checked. It and its small copy are blobs."""

    __tablename__ = "image"

    owner_id: str = Field(foreign_key="account.id", primary_key=True)
    hash: str = Field(foreign_key="blob.hash", primary_key=True, index=True)
    suffix: str
    width: int
    height: int
    view: str = Field(foreign_key="blob.hash", index=True)
    view_type: str
    kept_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)
    parts: list[str] | None = Field(default=None, sa_type=JSON)
    """For a very tall image, the hashes of the images that it is cut into, from the top."""


class DocumentRow(SQLModel, table=True):
    """An attached file that is not a picture, with what was read from it. Its content is a blob."""

    __tablename__ = "document"

    id: str = Field(default_factory=new_id, primary_key=True)
    owner_id: str = Field(foreign_key="account.id", index=True)
    project_id: str | None = Field(default=None, foreign_key="project.id", index=True)
    """The project whose chat has it. None until it is sent."""
    hash: str = Field(foreign_key="blob.hash", index=True)
    name: str
    kind: str
    suffix: str
    label: str
    description: str
    pages: list[str] = Field(default_factory=list, sa_type=JSON)
    """The hashes of the images that go with the description, such as a scan's first pages."""
    kept_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)


class ProjectImage(SQLModel, table=True):
    """An image in a project's chat, which all who read that chat may see."""

    __tablename__ = "project_image"

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    hash: str = Field(primary_key=True, index=True)


class TurnRow(SQLModel, table=True):
    """A turn's lease, status and place in the conversation. What happened in it is in the log."""

    __tablename__ = "turn"
    __table_args__ = (
        Index(
            "uq_turn_running",
            "project_id",
            unique=True,
            sqlite_where=text("lease_token IS NOT NULL"),
            postgresql_where=text("lease_token IS NOT NULL"),
        ),
    )

    id: str = Field(default_factory=new_id, primary_key=True)
    project_id: str = Field(foreign_key="project.id", index=True)
    parent_id: str | None = Field(default=None, foreign_key="turn.id", index=True)
    payer_id: str = "owner"
    """Whose tokens it spends: whoever began it, or last retried it."""
    seq: int = 0
    """The sequence number of the turn's first event."""
    first_version: int = 0
    last_version: int = 0
    """The numbers of the versions that it began from, and that it left."""
    model_id: str | None = None
    """Which of the server's models works on it. None for the scripted demo."""
    by_command: bool = False
    """Whether `slopweb build` began it."""
    cost_limit: int | None = Field(default=None, sa_type=BigInteger)
    """Its own limit, in place of its payer's. With 0 it has none."""
    failed_tries: int = 0
    """How often it has been interrupted, since it was sent or last retried."""
    status: str = "running"
    lease_token: str | None = None
    heartbeat_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)
    stop_requested: bool = False
    draft: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    """The open call's text as of the last heartbeat, for watchers in other processes."""


class EventRow(SQLModel, table=True):
    __tablename__ = "event"

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    seq: int = Field(primary_key=True)
    id: str
    turn_id: str = Field(foreign_key="turn.id", index=True)
    at_ms: int = Field(sa_type=BigInteger)
    title: str
    payload: dict[str, Any] = Field(sa_type=JSON)


class EntryRow(SQLModel, table=True):
    __tablename__ = "transcript"

    id: int | None = Field(default=None, primary_key=True)
    turn_id: str = Field(foreign_key="turn.id", index=True)
    type: str
    entry: dict[str, Any] = Field(sa_type=JSON)


class Pending(SQLModel, table=True):
    """A message that waits for the running turn's next step."""

    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int | None = Field(default=None, primary_key=True)
    project_id: str = Field(foreign_key="project.id", index=True)
    turn_id: str
    """The turn that it waits for. No other takes it up unasked."""
    shown: dict[str, Any] = Field(sa_type=JSON)
    entry: dict[str, Any] = Field(sa_type=JSON)
    refusal: str = ""
    """Why it could not start a turn of its own, when that was last tried."""


class Comm(SQLModel, table=True):
    """One HTTP request to a provider. It is for people, so all of it is redacted."""

    id: int | None = Field(default=None, primary_key=True)
    project_id: str = Field(foreign_key="project.id", index=True)
    turn_id: str = Field(foreign_key="turn.id", index=True)
    at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)
    purpose: str
    provider: str
    model: str
    url: str
    request: str
    """The hash of the request's piece that has all but its messages."""
    last_message: str | None = None
    ending: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    response: Any = Field(default=None, sa_type=JSON)


class Piece(SQLModel, table=True):
    """Part of a request. Messages form a chain, so requests share what they begin with."""

    hash: str = Field(primary_key=True)
    """The hash of the piece and of all before it."""
    project_id: str = Field(foreign_key="project.id", index=True)
    previous: str | None = None
    content: Any = Field(sa_type=JSON)


class Version(SQLModel, table=True):
    """The files as a turn or the user left them. Number 0 is what the project began with."""

    __table_args__ = (UniqueConstraint("project_id", "number"),)

    id: str = Field(default_factory=new_id, primary_key=True)
    project_id: str = Field(foreign_key="project.id")
    number: int
    kind: str = "start"
    title: str = "A new app"
    turn_id: str | None = Field(default=None, foreign_key="turn.id", index=True)
    after_turn_id: str | None = None
    """The turn after which the user made this version."""
    restores: int | None = None
    """The number of the version whose files it brought back."""
    manifest: Manifest = Field(sa_type=JSON)
    created_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)


class FileOrigin(SQLModel, table=True):
    """One change to a file, and which change wrote each line that the file then had.

    These rows are an index of the versions and the log, and can be made again from them.
    """

    __tablename__ = "file_origin"
    __table_args__ = (Index("ix_file_origin_path", "project_id", "path", "version", "number"),)

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    number: int = Field(primary_key=True)
    """Counts the project's changes. 0 stands for what it began with, and has no row."""
    version: int
    path: str
    blob: str | None = None
    step: int | None = None
    """The sequence number of the event of the step that made the change."""
    previous: int = 0
    previous_blob: str | None = None
    """The change before this one, under whichever path, and the content that it left."""
    runs: list[list[int]] | None = Field(default=None, sa_type=JSON)
    """As `trajectory/lines.py` has them. None for a file that is as the project began with it."""


class GitRemote(SQLModel, table=True):
    """The git branch that a project is kept in step with, and how far the two agree."""

    __tablename__ = "git_remote"

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    url: str
    """It holds no credentials."""
    branch: str
    folder: str = ""
    """The app's folder in the repository, with its slash."""
    connected_by: str
    sealed: bytes
    """The token or the deploy key, encrypted with the vault's `secrets.key`."""
    host_key: str = ""
    commit: str | None = None
    version: int = -1
    """A commit on the branch, and the number of the version that has its files."""
    merges: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)
    """The merges since that version, which have not been pushed yet."""
    pushing: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    """The commit and version of a push whose outcome is not known."""
    outcome: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    left_out: list[str] = Field(default_factory=list, sa_type=JSON)
    tried_version: int = -1
    tried_at_ms: int = Field(default=0, sa_type=BigInteger)
    """The latest version when the last sync began, and when that sync ended."""
    retry_at_ms: int | None = Field(default=None, sa_type=BigInteger)
    lease_token: str | None = None
    leased_until_ms: int = Field(default=0, sa_type=BigInteger)


class McpServer(SQLModel, table=True):
    """An MCP server that someone has added, and its tools as they were last listed."""

    __tablename__ = "mcp_server"
    __table_args__ = (UniqueConstraint("account_id", "name"),)

    id: str = Field(default_factory=new_id, primary_key=True)
    account_id: str = Field(foreign_key="account.id")
    name: str
    is_shared: bool = False
    """Whether every member may choose its tools, and not only whoever added it."""
    shown: str
    """Its origin or its program. The rest of an address or a command can hold a key."""
    sealed: bytes
    """How to reach it, encrypted with the vault's `secrets.key`."""
    tools: list[dict[str, Any]] = Field(sa_type=JSON)


class McpChoice(SQLModel, table=True):
    """The tools of one MCP server that a project's turns get."""

    __tablename__ = "mcp_choice"

    project_id: str = Field(foreign_key="project.id", primary_key=True)
    server_id: str = Field(foreign_key="mcp_server.id", primary_key=True, index=True)
    tools: list[str] = Field(sa_type=JSON)


class DeployKey(SQLModel, table=True):
    """An SSH key that someone has been asked to add to a repository, before it is connected."""

    __tablename__ = "deploy_key"

    account_id: str = Field(foreign_key="account.id", primary_key=True)
    url: str = Field(primary_key=True)
    sealed: bytes
    created_at_ms: int = Field(default_factory=now_ms, sa_type=BigInteger)
