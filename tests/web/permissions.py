"""A row for each event handler and route: whose call changes something, and what it shows."""

import json
from dataclasses import dataclass, field
from urllib.parse import quote

from slopweb.preview import starter
from slopweb.store.apps.files import blob_hash
from tests.support.provider import picture
from tests.web.world import (
    ACCOUNTS,
    CHAT,
    EDITORS,
    EVERYONE,
    HOST,
    MEMBERS,
    NOBODY,
    PASSWORD,
    PROJECT_OWNER,
)


@dataclass(frozen=True)
class Call:
    """In its arguments, "{name}" stands for that one of `World.ids`."""

    arguments: dict = field(default_factory=dict)
    changes: set = field(default_factory=set)
    shows: str = ""
    """A secret that must reach `to`, which proves that the others could have had it."""
    to: set = field(default_factory=set)
    after: tuple = ()
    staged: str = ""
    ends_with: str = ""
    """What a background handler sends last."""
    redraws: bool = False


def view(shows="", to=NOBODY, after=(), **arguments):
    return Call(arguments, shows=shows, to=to, after=after, redraws=True)


def show(shows, to, **arguments):
    return Call(arguments, shows=shows, to=to)


def change(by, **arguments):
    return Call(arguments, changes=by)


MESSAGE = {"text": "Do it"}
RUNNING = (
    "UPDATE turn SET lease_token = 'staged', heartbeat_at_ms = 9e15 WHERE id = '{failed turn}'"
)
HISTORY = ("WorkspaceState.show_pane", {"pane": "history"})
COMMS = ("WorkspaceState.show_pane", {"pane": "comms"})
RENAMING = ("HomeState.begin_renaming", {"project_id": "{project}"})
FORM = {"id": "{model}", "preset": "custom", "protocol": "responses", "model": "m"}

HANDLERS = {
    "WorkspaceState.follow": view("prompt", CHAT),
    "WorkspaceState.arrive": view("app's title", {"app guest"}),
    "WorkspaceState.show_earlier": view("error", MEMBERS),
    "WorkspaceState.open_details": view("thought", CHAT, turn_id="{turn}"),
    "WorkspaceState.close_details": view("pending", MEMBERS),
    "WorkspaceState.show_pane": view("provider", EDITORS, pane="comms"),
    "WorkspaceState.page_comms": view(after=COMMS, older=True),
    "WorkspaceState.show_older_versions": view("version", MEMBERS, after=HISTORY),
    "WorkspaceState.view": view(after=HISTORY, number=0),
    "Actions.send": change(EDITORS, message=MESSAGE),
    "Actions.fix": change(EDITORS, report="Fix it"),
    "Actions.fix_build": change(EDITORS),
    "Actions.build_the_plan": change(EDITORS),
    "Actions.resend": change(EDITORS, turn_id="{failed turn}", text="Other words"),
    "Actions.switch_branch": change(EDITORS, turn_id="{other branch}"),
    "Actions.send_pending": change(EDITORS, pending_id="{pending}"),
    "Actions.withdraw": change(EDITORS, pending_id="{pending}"),
    "Actions.stop": Call(changes=EDITORS, staged=RUNNING),
    "Actions.retry": change(EDITORS, turn_id="{failed turn}"),
    "Actions.pick_model": change(EDITORS, model_id="{model}"),
    "Actions.undo": change(EDITORS, number=4),
    "Actions.restore": change(EDITORS, number=0),
    "Actions.cross": Call(),
    "Actions.save_instructions": change(EDITORS, text="New"),
    "SharingState.open": show("links", PROJECT_OWNER, row_id=""),
    "SharingState.create": change(PROJECT_OWNER, form={"expiry": "Never"}),
    "SharingState.revoke": change(PROJECT_OWNER, share_id="{share}"),
    "SharingState.add_member": change(
        PROJECT_OWNER, form={"member": "{outsider}", "role": "Editor"}
    ),
    "SharingState.change_role": change(PROJECT_OWNER, member_id="{viewer}", role="Editor"),
    "ChecksState.load": show("scenario", MEMBERS),
    "ChecksState.run": Call({"slug": "kept"}, ends_with='"checking_rx_state_":f'),
    "ChecksState.delete": change(EDITORS, slug="kept"),
    "PublishingState.open": show("site", PROJECT_OWNER),
    "PublishingState.publish": Call(
        {"number": 3, "anyway": False}, PROJECT_OWNER, ends_with='"building_rx_state_":f'
    ),
    "PublishingState.unpublish": change(PROJECT_OWNER),
    "HomeState.load": show("models", ACCOUNTS),
    "HomeState.follow": show("title", MEMBERS),
    "HomeState.pick_model": Call({"model_id": "{model}"}),
    "HomeState.show_more": Call(),
    "HomeState.search": Call({"query": "secret"}),
    "HomeState.begin_renaming": Call({"project_id": "{project}"}),
    "HomeState.rename": Call({"title": "New"}, EDITORS, after=RENAMING),
    "HomeState.duplicate": change(EDITORS, project_id="{project}"),
    "HomeState.delete": change(PROJECT_OWNER, project_id="{project}"),
    "HomeState.leave": change(MEMBERS - PROJECT_OWNER, project_id="{project}"),
    "HomeState.bring_back": change(PROJECT_OWNER, project_id="{deleted}"),
    "HomeState.dismiss": Call(),
    "HomeState.send": change(ACCOUNTS, sent_message=MESSAGE),
    "HomeState.start_demo": change(ACCOUNTS),
    "HomeState.start_booking_demo": change(ACCOUNTS),
    "SettingsState.load": show("provider", HOST),
    "SettingsState.edit": Call({"model_id": "{model}"}),
    "SettingsState.make_default": change(HOST, model_id="{model}"),
    "SettingsState.act": Call({"action": "remove", "typed": FORM}, HOST, ends_with="slopweb:form"),
    "PeopleState.load": show("invites", HOST),
    "PeopleState.save_account": change(ACCOUNTS, form={"name": "A new name"}),
    "PeopleState.sign_out": change(ACCOUNTS),
    "PeopleState.end_sign_in": change({"editor"}, sign_in_id="phone"),
    "PeopleState.end_other_sign_ins": change({"editor"}),
    "PeopleState.disconnect_provider": change({"editor"}),
    "PeopleState.invite": change(HOST, form={}),
    "PeopleState.withdraw_invite": change(HOST, invite_id="{invite}"),
    "PeopleState.cap": change(HOST, form={"member": "{editor}", "cap": "5"}),
    "PeopleState.remove": change(HOST, member_id="{editor}"),
    # Reflex's own.
    "setvar": view("cost", MEMBERS, var_name="role", value=5),
    "State.hydrate": show("instructions", MEMBERS),
    "State.hydrate_and_load": view("owner's name", MEMBERS),
    "State.set_is_hydrated": Call({"value": True}),
    "OnLoadInternalState.set_is_hydrated": Call({"value": True}),
    "OnLoadInternalState.on_load_internal": view(),
    "UpdateVarsInternalState.update_vars_internal": view(vars={"{workspace}.role_rx_state_": 5}),
    "FrontendEventExceptionState.handle_frontend_exception": Call(
        {"info": "at /share/{chat guest's token}", "component_stack": ""}
    ),
}


@dataclass(frozen=True)
class Request:
    path: str
    answers: set
    """Who gets a success or a redirect."""
    changes: set = field(default_factory=set)
    body: bytes | None = None
    shows: str = ""
    under_link: bool = True
    """Whether guests try it under their link, besides plainly."""


def auth_route(path, answers, changes=NOBODY, body=None):
    return Request(path, answers, changes, body, under_link=False)


API = "/api/projects/{project}"
SITE = f"{API}/site"
EDIT = b'{"text": "New", "base": null}'
MAIN = {"file": "src/main.tsx", "blob": blob_hash(starter.files()["src/main.tsx"])}
PICK = json.dumps({"tag": "section", "places": [{**MAIN, "line": 10, "column": 5}]})
DELETION = f'{{"pick": {PICK}, "change": {{"kind": "delete"}}}}'.encode()
RADIUS = b'{"kind": "radius", "key": "light --radius", "value": "0rem"}'
SECRET = b'{"name": "KEY", "value": "New", "only": null}'
MAIL_SERVER = b'{"address": "smtp://mail.test", "sender": "apps@example.com"}'
PRICES = b'{"model": "first-model", "prices": {"input": "1", "output": "2"}}'
A_CHAT = b'[{"role": "user", "content": "Hello"}]'
REMIX = "/share/{app guest's token}/remix"
DATA_ROUTES = [
    *(("GET", path) for path in ("", "/export.sql", "/file", "/access", "/functions")),
    *(
        (method, path)
        for method in ("GET", "POST")
        for path in ("/rows", "/rows.csv", "/snapshots", "/schedules")
    ),
    *[("PATCH", "/rows"), ("DELETE", "/rows"), ("POST", "/sql"), ("PUT", "/sign-in")],
    ("POST", "/import.sql"),
]

ROUTES = {
    "GET /": auth_route("/", ACCOUNTS),
    "GET /projects/[project]": Request("/projects/{project}", ACCOUNTS),
    "GET /share/[link]": auth_route("/share/{app guest's token}", EVERYONE),
    "GET /settings": Request("/settings", ACCOUNTS),
    "GET /404": Request("/404", NOBODY),
    "GET /ping": Request("/ping", ACCOUNTS),
    "GET /_health": Request("/_health", ACCOUNTS),
    "GET /_event": Request("/_event/?EIO=4&transport=polling", NOBODY),
    "POST /api/images": Request("/api/images", ACCOUNTS, ACCOUNTS, picture(colour="red")),
    "GET /api/images/{digest}/thumbnail": Request("/api/images/{image}/thumbnail", CHAT),
    "POST /api/attachments": Request(
        "/api/attachments", ACCOUNTS, ACCOUNTS, picture(colour="blue")
    ),
    "GET /api/attachments/{digest}": Request("/api/attachments/{attachment}", MEMBERS),
    "GET /api/images/{digest}": Request("/api/images/{image}", CHAT),
    "GET /api/projects/{project}/comms/{comm:int}/{side}.json": Request(
        f"{API}/comms/3/request.json", EDITORS, shows="raw items"
    ),
    "GET /api/projects/{project}/turns/{turn}/changes": Request(
        f"{API}/turns/{{turn}}/changes", CHAT, shows="diff"
    ),
    "GET /api/projects/{project}/turns/{turn}/prompt": Request(
        f"{API}/turns/{{turn}}/prompt", EDITORS, shows="prompt"
    ),
    "GET /api/projects/{project}/previewed": Request(f"{API}/previewed?path=own.md", MEMBERS),
    "GET /api/projects/{project}/why": Request(
        f"{API}/why?path=notes.md&line=1", CHAT, shows="thought"
    ),
    "GET /api/projects/{project}/why of a hand edit": Request(
        f"{API}/why?path=own.md&line=1", CHAT
    ),
    "GET /api/projects/{project}/turns/{turn}/made/{call}": Request(
        f"{API}/turns/{{turn}}/made/1", CHAT
    ),
    "POST /api/projects/{project}/element": Request(f"{API}/element", EDITORS, body=PICK.encode()),
    "PATCH /api/projects/{project}/element": Request(f"{API}/element", EDITORS, EDITORS, DELETION),
    # That element is no picture.
    "PUT /api/projects/{project}/element/picture": Request(
        f"{API}/element/picture?pick={quote(PICK)}", NOBODY, body=picture()
    ),
    "GET /api/projects/{project}/theme": Request(f"{API}/theme", EDITORS),
    "PATCH /api/projects/{project}/theme": Request(f"{API}/theme", EDITORS, EDITORS, RADIUS),
    "GET /api/projects/{project}/files": Request(f"{API}/files", MEMBERS),
    "GET /api/projects/{project}/file": Request(f"{API}/file?path=own.md", MEMBERS, shows="file"),
    "PUT /api/projects/{project}/file": Request(f"{API}/file?path=a.md", EDITORS, EDITORS, EDIT),
    "POST /api/projects/{project}/file": Request(f"{API}/file?path=b.md", EDITORS, EDITORS, b"New"),
    "PATCH /api/projects/{project}/file": Request(
        f"{API}/file?path=own.md&to=b.md", EDITORS, EDITORS
    ),
    "DELETE /api/projects/{project}/file": Request(f"{API}/file?path=own.md", EDITORS, EDITORS),
    "GET /api/projects/{project}/file/download": Request(
        f"{API}/file/download?path=own.md", MEMBERS, shows="file"
    ),
    "GET /api/projects/{project}/search": Request(f"{API}/search?q=secret", MEMBERS, shows="file"),
    "GET /api/projects/{project}/variables": Request(f"{API}/variables", MEMBERS),
    "PUT /api/projects/{project}/variables": Request(
        f"{API}/variables", EDITORS, EDITORS, b'{"values": {"VITE_A": "b"}}'
    ),
    "GET /api/projects/{project}/export.{form}": Request(f"{API}/export.zip", MEMBERS),
    "GET /api/projects/{project}/export.{form} of versions": Request(f"{API}/export.git", MEMBERS),
    "GET /api/projects/{project}/export.{form} with raw items": Request(
        f"{API}/export.zip?history=1", EDITORS
    ),
    "GET /api/projects/{project}/export.{form} of raw items": Request(
        f"{API}/export.toml", EDITORS, shows="raw items"
    ),
    "POST /api/projects/{project}/imports": Request(f"{API}/imports", EDITORS, EDITORS, A_CHAT),
    "POST /api/imports": Request("/api/imports", ACCOUNTS, ACCOUNTS, A_CHAT),
    "GET /api/projects/{project}/outside-backend": Request(f"{API}/outside-backend", MEMBERS),
    "POST /api/projects/{project}/outside-backend/connect": Request(
        f"{API}/outside-backend/connect", EDITORS, EDITORS
    ),
    # This app has nothing to move. tests/backend/test_moving_in.py tries it on one that has.
    "POST /api/projects/{project}/outside-backend/move-in": Request(
        f"{API}/outside-backend/move-in", NOBODY
    ),
    # This project has no database. tests/backend/test_routes.py tries these on one that has.
    **{
        f"{method} /api/projects/{{project}}/data{path}": Request(
            f"{API}/data{path}", EDITORS if method == "GET" else NOBODY
        )
        for method, path in DATA_ROUTES
    },
    # No turn waits here. tests/agent/test_questions.py tries each role on one that does.
    "POST /api/projects/{project}/answer": Request(f"{API}/answer", NOBODY, body=b'{"seq": 1}'),
    "GET /api/projects/{project}/secrets": Request(f"{API}/secrets", EDITORS),
    "PUT /api/projects/{project}/secrets": Request(f"{API}/secrets", EDITORS, EDITORS, SECRET),
    "PUT /api/projects/{project}/secrets of the published app": Request(
        f"{API}/secrets", PROJECT_OWNER, PROJECT_OWNER, SECRET.replace(b"null", b'"published"')
    ),
    "DELETE /api/projects/{project}/secrets": Request(f"{API}/secrets", EDITORS, EDITORS, SECRET),
    "POST /api/projects/{project}/secrets/answer": Request(
        f"{API}/secrets/answer", EDITORS, body=SECRET
    ),
    "PUT /api/projects/{project}/allowance": Request(
        f"{API}/allowance", PROJECT_OWNER, PROJECT_OWNER, b'{"daily_tokens": 5}'
    ),
    # This project has no remote. tests/projects/git/test_people.py tries these on one that has.
    "GET /api/projects/{project}/git": Request(f"{API}/git", MEMBERS),
    "PUT /api/projects/{project}/git": Request(f"{API}/git", NOBODY, body=b'{"url": "/none"}'),
    "DELETE /api/projects/{project}/git": Request(f"{API}/git", NOBODY),
    "POST /api/projects/{project}/git/sync": Request(f"{API}/git/sync", NOBODY, body=b"{}"),
    "POST /api/projects/{project}/git/hand-over": Request(f"{API}/git/hand-over", NOBODY),
    "POST /api/imports/git": Request("/api/imports/git", NOBODY, body=b'{"url": "/none"}'),
    "GET /api/cost": Request("/api/cost", ACCOUNTS),
    "PUT /api/cost/limit": Request("/api/cost/limit", ACCOUNTS, ACCOUNTS, b'{"limit": "2"}'),
    "GET /api/space": Request("/api/space", ACCOUNTS),
    "POST /api/space/prune": Request("/api/space/prune", HOST),
    "GET /api/prices": Request("/api/prices", HOST, shows="provider"),
    "PUT /api/prices": Request("/api/prices", HOST, HOST, PRICES),
    "GET /api/sites/vouch": Request("/api/sites/vouch?for=00", NOBODY),
    f"GET {SITE}": Request(SITE, PROJECT_OWNER, shows="site"),
    f"PATCH {SITE}": Request(SITE, PROJECT_OWNER, PROJECT_OWNER, b'{"audience": "members"}'),
    f"GET {SITE}/images/{{kind}}": Request(f"{SITE}/images/icon", PROJECT_OWNER),
    f"PUT {SITE}/images/{{kind}}": Request(
        f"{SITE}/images/picture", PROJECT_OWNER, PROJECT_OWNER, picture()
    ),
    f"DELETE {SITE}/images/{{kind}}": Request(f"{SITE}/images/icon", PROJECT_OWNER, PROJECT_OWNER),
    # This server is on no network, so it refuses any domain.
    f"PUT {SITE}/domain": Request(f"{SITE}/domain", NOBODY, body=b'{"domain": "a.test"}'),
    f"POST {SITE}/domain": Request(f"{SITE}/domain", PROJECT_OWNER),
    f"DELETE {SITE}/domain": Request(f"{SITE}/domain", NOBODY, body=b'{"domain": "a.test"}'),
    f"GET {SITE}/visits": Request(f"{SITE}/visits", PROJECT_OWNER, shows="visit"),
    f"GET {SITE}/errors": Request(f"{SITE}/errors", PROJECT_OWNER, shows="visit"),
    f"DELETE {SITE}/errors/{{error}}": Request(
        f"{SITE}/errors/{{error}}", PROJECT_OWNER, PROJECT_OWNER
    ),
    f"POST {SITE}/errors/{{error}}/fix": Request(
        f"{SITE}/errors/{{error}}/fix", PROJECT_OWNER, PROJECT_OWNER
    ),
    # No server is reached here. tests/mcp/test_people.py tries each role with one.
    "GET /api/mcp": Request("/api/mcp", ACCOUNTS),
    "PUT /api/mcp": Request("/api/mcp", NOBODY, body=b'{"name": "none"}'),
    "DELETE /api/mcp/{server}": Request("/api/mcp/none", NOBODY),
    "GET /api/projects/{project}/mcp": Request(f"{API}/mcp", EDITORS),
    "PUT /api/projects/{project}/mcp": Request(
        f"{API}/mcp", NOBODY, body=b'{"server": "none", "tools": []}'
    ),
    "GET /api/mail": Request("/api/mail", HOST),
    "PUT /api/mail": Request("/api/mail", HOST, HOST, MAIL_SERVER),
    "DELETE /api/mail": Request("/api/mail", HOST, HOST),
    "POST /api/mail/test": Request("/api/mail/test", NOBODY),
    "GET /sign-in": auth_route("/sign-in?key={chat guest's token}", NOBODY),
    "POST /sign-in": auth_route(
        "/sign-in", EVERYONE, EVERYONE, f"name=viewer+name&password={PASSWORD}".encode()
    ),
    "GET /sign-in/check": auth_route("/sign-in/check", ACCOUNTS),
    # This server has no provider. tests/web/test_provider_sign_in.py tries these on one that has.
    "POST /sign-in/provider": auth_route("/sign-in/provider", NOBODY),
    "GET /sign-in/connect": auth_route("/sign-in/connect", NOBODY),
    "POST /sign-in/connect": auth_route("/sign-in/connect", NOBODY),
    "GET /sign-in/callback": auth_route("/sign-in/callback?code=a&state=b", NOBODY),
    "GET /join/{token}": auth_route("/join/{invite's token}", EVERYONE),
    "POST /join/{token}": auth_route(
        "/join/{chat guest's token}", NOBODY, body=f"name=New&password={PASSWORD}".encode()
    ),
    "GET /share/{token}/remix": auth_route(REMIX, ACCOUNTS),
    "POST /share/{token}/remix": auth_route(REMIX, ACCOUNTS, ACCOUNTS),
}
