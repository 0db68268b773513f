"""The dialog that says what an undo, a restore or a change of branch does to the preview's data."""

import reflex as rx

from slopweb.ui import islands
from slopweb.ui.components.basics import button
from slopweb.ui.state.actions import Actions


def dialog() -> rx.Component:
    return islands.Dialog.create(
        rx.el.section(
            rx.el.p(Actions.crossing),
            rx.el.footer(
                rx.el.p(),
                button("Cancel", on_click=islands.open_dialog("")),
                button(
                    "Continue", kind="primary", test_id="crossing-confirm", on_click=Actions.cross
                ),
            ),
        ),
        name="crossing",
        heading="The preview's data changes too",
    )
