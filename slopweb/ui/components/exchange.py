"""The import, export and git dialogs."""

import reflex as rx

from slopweb.exchange.parsed import MAX_ZIP_BYTES
from slopweb.store.people.access import Role
from slopweb.ui import islands
from slopweb.ui.components.basics import button, icon
from slopweb.ui.components.roles import may
from slopweb.ui.state.home import HomeState
from slopweb.ui.state.workspace import WorkspaceState as State


def import_project() -> rx.Component:
    about = (
        "A Vite and React app, such as Lovable's, as a ZIP or a folder. Or a chat: from slopweb, "
        "Lovable or Manual Slop. For both, import the app first, and then its chat from inside it."
    )
    return rx.fragment(
        button(
            icon("upload"),
            "Import",
            test_id="import-button",
            on_click=islands.open_dialog("import"),
        ),
        islands.Dialog.create(
            rx.el.section(
                rx.el.p(about),
                islands.Import.create(max_bytes=MAX_ZIP_BYTES, on_imported=HomeState.search("")),
            ),
            rx.el.section(
                rx.el.h3("From a git repository"),
                rx.el.p("It stays connected: new versions are pushed there, with their prompts."),
                islands.ImportFromGit.create(on_imported=HomeState.search("")),
            ),
            name="import",
            heading="Import",
        ),
    )


def git() -> rx.Component:
    return islands.Git.create(
        project=State.project_id,
        version=State.files_version,
        may_edit=may(Role.EDITOR),
        is_owner=may(Role.OWNER),
    )


def export() -> rx.Component:
    import_chat = rx.el.section(
        rx.el.h3("Import a chat"),
        rx.el.p("From slopweb, Lovable or Manual Slop. It joins this chat, and changes no file."),
        islands.Import.create(project=State.project_id, max_bytes=MAX_ZIP_BYTES),
    )
    label = "Export, or import a chat"
    return rx.fragment(
        button(
            icon("download"),
            kind="icon",
            test_id="export-button",
            aria_label=label,
            title=label,
            on_click=islands.open_dialog("export"),
        ),
        islands.Dialog.create(
            rx.el.section(
                islands.Export.create(project=State.project_id, may_read_raw=may(Role.EDITOR))
            ),
            rx.cond(may(Role.EDITOR), import_chat),
            name="export",
            heading="Export",
        ),
    )
