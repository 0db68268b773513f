"""The React components in assets/islands: what must happen with no round trip."""

import json
from typing import Annotated, Any

import reflex as rx
from reflex.event import Event, EventSpec, no_args_event_spec, passthrough_event_spec
from reflex_components_core.core.banner import has_connection_errors

OFFLINE = has_connection_errors

_PACKAGES = (
    "@codemirror/lang-css@6.3.1",
    "@codemirror/lang-html@6.4.12",
    "@codemirror/lang-javascript@6.2.5",
    "@codemirror/language@6.13.1",
    "@codemirror/state@6.7.6",
    "@fontsource-variable/inter@5.3.2",
    "@lezer/css@1.3.9",
    "@lezer/highlight@1.2.5",
    "@lezer/html@1.3.14",
    "@lezer/javascript@1.5.8",
    "codemirror@6.0.2",
    "fflate@0.8.4",
    "react-markdown@10.1.0",
    "remark-gfm@4.0.1",
)


def signal(name: str, detail: Any) -> EventSpec:
    """Sends data to the islands, as a DOM event."""
    return rx.call_script(_dispatch(name, detail))


def texts(updates: Any) -> Event:
    """Returns the streaming signal, without the cost of Reflex compiling it each time."""
    return Event("_call_script", payload={"javascript_code": _dispatch("texts", updates)})


def _dispatch(name: str, detail: Any) -> str:
    # Reflex reads "<reflex.Var>" in a string as code, so no "<" is left in it.
    data = json.dumps(detail).replace("<", "\\u003c")
    return f"dispatchEvent(new CustomEvent('slopweb:{name}', {{detail: {data}}}))"


def sent(error: str = "") -> EventSpec:
    """Tells the composer that an action succeeded, or why it failed.

    The composer takes the focus.
    """
    return signal("sent", {"error": error})


def draft(**parts: Any) -> EventSpec:
    """Adds a `text`, and any `uploads` and `pointers`, to what is in the composer."""
    return signal("draft", parts)


def composer_mode(draft_key: str, mode: str) -> EventSpec:
    return signal("mode", {"draftKey": draft_key, "mode": mode})


def open_dialog(name: str) -> EventSpec:
    return signal("dialog", name)


def toast(message: str) -> EventSpec:
    """Shows a toast that says why something could not be done."""
    return signal("toast", {"message": message})


class Island(rx.Component):
    library = "$/public/islands/index.js"

    def add_imports(self) -> dict[str, Any]:
        return {package: rx.ImportVar(tag=None, render=False) for package in _PACKAGES}


class Composer(Island):
    tag = "Composer"
    draft_key: rx.Var[str]
    placeholder: rx.Var[str]
    max_length: rx.Var[int]
    running: rx.Var[bool]
    offline: rx.Var[bool]
    max_pointers: rx.Var[int]
    max_images: rx.Var[int]
    max_image_bytes: rx.Var[int]
    max_file_bytes: rx.Var[int]
    accept: rx.Var[str]
    on_send: Annotated[rx.EventHandler, passthrough_event_spec(dict[str, Any])]
    on_stop: Annotated[rx.EventHandler, no_args_event_spec]


class FileChip(Island):
    tag = "FileChip"
    name: rx.Var[str]
    hash: rx.Var[str]
    kind: rx.Var[str]
    label: rx.Var[str]


class Text(Island):
    """A text from the tab's store, which the server keeps up to date by appending."""

    tag = "Text"
    name: rx.Var[str]
    form: rx.Var[str]
    """How the text is shown: plain, markdown, thought or diff."""
    path: rx.Var[str]
    """The file that a diff is of."""


class CopyButton(Island):
    tag = "CopyButton"
    name: rx.Var[str]


class Loaded(Island):
    """Shows its children once the project in the address bar has arrived, texts and all."""

    tag = "Loaded"
    page_key: rx.Var[str]


class Disclosure(Island):
    tag = "Disclosure"


class DisclosureButton(Island):
    """The button that opens a `Disclosure`, or a plain row when there is nothing to disclose."""

    tag = "DisclosureButton"
    enabled: rx.Var[bool]


class DisclosurePanel(Island):
    tag = "DisclosurePanel"


class Timeline(Island):
    """The rows of one turn, which its tools can search or expand all at once."""

    tag = "Timeline"
    turn: rx.Var[str]


class TimelineTools(Island):
    tag = "TimelineTools"


class Row(Island):
    """A `Disclosure` that follows its timeline's tools, and can be linked to."""

    tag = "Row"
    name: rx.Var[str]
    words: rx.Var[str]
    """The words that a search finds the row by, besides its text."""


class Json(Island):
    """Shows JSON, which it fetches when it is first shown."""

    tag = "Json"
    url: rx.Var[str]


class ModelForm(Island):
    """The form for a model. What is typed, the key too, goes to `on_act` and into no var."""

    tag = "ModelForm"
    presets: rx.Var[list[dict[str, Any]]]
    initial: rx.Var[dict[str, str]]
    keyed: rx.Var[list[str]]
    """The base URLs that already have a key."""
    on_act: Annotated[rx.EventHandler, passthrough_event_spec(str, dict[str, str])]
    on_cancel: Annotated[rx.EventHandler, no_args_event_spec]


class Follow(Island):
    """Scrolls with its growing content, until the reader scrolls up."""

    tag = "Follow"
    from_end: rx.Var[bool]


class Morph(Island):
    """Eases its height when `shape` changes."""

    tag = "Morph"
    shape: rx.Var[bool]


class Panel(Island):
    """Takes the focus, closes on Escape, and gives the focus back."""

    tag = "Panel"
    on_close: Annotated[rx.EventHandler, no_args_event_spec]


class Back(Island):
    """Goes back to the previous page, or home if there was none."""

    tag = "Back"


class Elapsed(Island):
    tag = "Elapsed"
    since: rx.Var[int]


class Countdown(Island):
    """Shows `text`, in which the first wait counts down to `until`, if that is set."""

    tag = "Countdown"
    text: rx.Var[str]
    until: rx.Var[int]


class Clock(Island):
    tag = "Clock"
    at: rx.Var[int]


class Ago(Island):
    tag = "Ago"
    at: rx.Var[int]


class Preview(Island):
    tag = "Preview"
    api: rx.Var[str]
    """The address under which this reader asks about elements. Empty if they may not."""
    origin: rx.Var[str]
    revision: rx.Var[int]
    running: rx.Var[bool]
    look_only: rx.Var[bool]
    for_guest: rx.Var[bool]
    on_fix: Annotated[rx.EventHandler, passthrough_event_spec(str)]
    is_old: rx.Var[bool]
    is_covered: rx.Var[bool]
    on_picked: Annotated[rx.EventHandler, no_args_event_spec]
    on_show: Annotated[rx.EventHandler, no_args_event_spec]
    on_details: Annotated[rx.EventHandler, passthrough_event_spec(str)]


class WarmUp(Island):
    """Has the browser load the packages for the project that the next prompt will begin."""

    tag = "WarmUp"
    origin: rx.Var[str]


class Variables(Island):
    """Names the `VITE_` variables that the app lacks, and takes their values."""

    tag = "Variables"
    project: rx.Var[str]
    version: rx.Var[str]


class ShowMade(Island):
    """The button by which a thought shows in the preview what it made."""

    tag = "ShowMade"
    turn: rx.Var[str]
    row: rx.Var[str]


class OutsideBackend(Island):
    """Offers to move an app's backend in. `over_preview`, it also asks whether to connect to it."""

    tag = "OutsideBackend"
    project: rx.Var[str]
    version: rx.Var[str]
    over_preview: rx.Var[bool]


class Code(Island):
    tag = "Code"
    project: rx.Var[str]
    version: rx.Var[str]
    """A value that changes whenever the files may have."""
    read_only: rx.Var[bool]
    on_details: Annotated[rx.EventHandler, passthrough_event_spec(str)]


class Data(Island):
    tag = "Data"
    project: rx.Var[str]
    version: rx.Var[str]
    """A value that changes whenever a turn or an undo may have changed the data."""
    origin: rx.Var[str]
    is_owner: rx.Var[bool]


class AccessReport(Island):
    tag = "AccessReport"
    project: rx.Var[str]
    version: rx.Var[int]


class SiteTabs(Island):
    """The publish dialog's tabs: its children, and the site's settings, visits and errors."""

    tag = "SiteTabs"
    project: rx.Var[str]
    live: rx.Var[int]
    on_move: Annotated[rx.EventHandler, no_args_event_spec]


class SecretCard(Island):
    """Asks for a secret. What is typed goes to the server over HTTP, and into no var."""

    tag = "SecretCard"
    name: rx.Var[str]


class WaitForm(Island):
    """Asks a waiting turn's questions, or for its approval."""

    tag = "WaitForm"
    asked: rx.Var[str]


class MailSettings(Island):
    tag = "MailSettings"


class Space(Island):
    tag = "Space"


class Costs(Island):
    tag = "Costs"
    models: rx.Var[list[Any]]


class McpServers(Island):
    tag = "McpServers"


class McpTools(Island):
    tag = "McpTools"
    project: rx.Var[str]


class DetailsTabs(Island):
    tag = "DetailsTabs"


class TabList(Island):
    tag = "TabList"


class TabPanels(Island):
    """Shows its children or the turn's changes, whichever tab is chosen."""

    tag = "TabPanels"
    changes_url: rx.Var[str]
    change_count: rx.Var[int]


class Resendable(Island):
    tag = "Resendable"
    read_only: rx.Var[bool]
    name: rx.Var[str]
    whole_url: rx.Var[str]
    """Where its author gets the text without redaction, and its attachments."""
    has_attachments: rx.Var[bool]
    max_images: rx.Var[int]
    max_image_bytes: rx.Var[int]
    max_file_bytes: rx.Var[int]
    accept: rx.Var[str]
    on_resend: Annotated[rx.EventHandler, passthrough_event_spec(str, list[dict[str, Any]])]


class Instructions(Island):
    tag = "Instructions"
    read_only: rx.Var[bool]
    project: rx.Var[str]
    saved: rx.Var[str]
    max_length: rx.Var[int]
    on_save: Annotated[rx.EventHandler, passthrough_event_spec(str, str)]


class Rename(Island):
    tag = "Rename"
    name: rx.Var[str]
    max_length: rx.Var[int]
    on_save: Annotated[rx.EventHandler, passthrough_event_spec(str)]
    on_cancel: Annotated[rx.EventHandler, no_args_event_spec]


class Dialog(Island):
    """A dialog that `open_dialog` opens over the stage.

    Its children exist only while it is open.
    """

    tag = "Dialog"
    name: rx.Var[str]
    heading: rx.Var[str]


class LinkField(Island):
    """A link to share, with its Copy button."""

    tag = "LinkField"
    url: rx.Var[str]
    label: rx.Var[str]
    test_id: rx.Var[str]
    is_new: rx.Var[bool]
    """Whether it takes the focus."""


class Confirm(Island):
    """A quiet button that asks before it acts."""

    tag = "Confirm"
    question: rx.Var[str]
    on_confirm: Annotated[rx.EventHandler, no_args_event_spec]


class Import(Island):
    """Imports a file into `project`, or else as a new project."""

    tag = "Import"
    project: rx.Var[str]
    max_bytes: rx.Var[int]
    on_imported: Annotated[rx.EventHandler, no_args_event_spec]


class ImportFromGit(Island):
    tag = "ImportFromGit"
    on_imported: Annotated[rx.EventHandler, no_args_event_spec]


class Git(Island):
    """The button and the dialog for a project's git remote."""

    tag = "Git"
    project: rx.Var[str]
    version: rx.Var[str]
    may_edit: rx.Var[bool]
    is_owner: rx.Var[bool]


class Export(Island):
    tag = "Export"
    project: rx.Var[str]
    may_read_raw: rx.Var[bool]


class Toast(Island):
    tag = "Toast"


class ConnectionNotice(Island):
    tag = "ConnectionNotice"
    lost: rx.Var[bool]


def notices() -> rx.Component:
    return rx.fragment(ConnectionNotice.create(lost=OFFLINE), Toast.create())
