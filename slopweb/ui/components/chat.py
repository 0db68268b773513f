"""The chat: what was asked and what came of it. All else is in Details."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.store.people.access import Role
from slopweb.ui import islands
from slopweb.ui.components import prompts
from slopweb.ui.components.basics import button, cautions, icon, problem, spinner
from slopweb.ui.components.composer import composer
from slopweb.ui.components.roles import may
from slopweb.ui.state.actions import Actions
from slopweb.ui.state.workspace import WorkspaceState as State
from slopweb.ui.views import TurnView

_NO_TURNS = (
    "No chat yet. It begins with the first change that is asked for, or with one that is imported."
)


def chat() -> rx.Component:
    box = composer(
        Actions,
        draft_key=State.project_id,
        placeholder="Ask for a change…",
        running=State.running,
        on_stop=Actions.stop,
    )
    return _chat(rx.cond(may(Role.EDITOR), box, _onlooker("You can view this project")))


def guests_chat() -> rx.Component:
    return _chat(_onlooker("Shared with you, to read"))


def _onlooker(text: str) -> rx.Component:
    return rx.el.p(
        rx.cond(State.running, spinner(), icon("eye")),
        rx.cond(State.running, "Following live", text),
        class_name="onlooker",
    )


def _chat(foot: rx.Component) -> rx.Component:
    # One keyed list, so that a turn keeps its elements when it moves from live to settled.
    turns = State.settled_turns + State.live_turns
    return rx.el.section(
        islands.Follow.create(
            rx.cond(
                State.earlier > 0,
                button("Show earlier turns", kind="quiet", on_click=State.show_earlier),
            ),
            rx.cond(turns.length() == 0, rx.el.p(_NO_TURNS, class_name="no-turns")),
            rx.foreach(State.first_notes, prompts.note),
            rx.foreach(turns, _keyed_turn),
            rx.foreach(State.pending, prompts.pending),
            from_end=True,
            class_name="turns",
        ),
        foot,
        class_name="chat",
        aria_label="Chat",
    )


def _keyed_turn(turn: ObjectVar[TurnView]) -> rx.Component:
    selected, latest = turn.id == State.details_id, turn.id == State.live_turns[0].id
    return rx.fragment(chat_turn(turn=turn, selected=selected, latest=latest), key=turn.id)


@rx.memo
def chat_turn(turn: rx.Var[TurnView], selected: rx.Var[bool], latest: rx.Var[bool]) -> rx.Component:
    view = turn.to(ObjectVar, TurnView)
    can_go_on = latest & view.can_edit
    return rx.el.article(
        rx.cond(view.is_demo, rx.el.p("Scripted demo: no model is used", class_name="turn-label")),
        prompts.prompt(view),
        rx.foreach(view.added, prompts.bubble),
        rx.cond(
            view.warning,
            rx.el.p(icon("eye_off"), view.warning, class_name="warning", role="alert"),
        ),
        islands.Morph.create(
            rx.cond(view.marker, _marker(view)),
            rx.cond(view.has_card, _card(view, selected)),
            rx.cond(
                view.has_answer, islands.Text.create(name=f"{view.id}/answer", form="markdown")
            ),
            rx.cond(view.error, _failure(view, can_go_on)),
            rx.cond(view.waiting_for, _waiting(view)),
            rx.cond(view.trouble, problem(rx.el.p(view.trouble))),
            rx.cond(can_go_on & view.is_plan & (view.status == "completed"), _build_this()),
            rx.cond(~view.has_card, _status_line(view, selected)),
            shape=view.has_card,
            class_name="reply",
        ),
        rx.foreach(view.notes, prompts.note),
        class_name="turn",
        custom_attrs={"data-testid": "chat-turn", "data-status": view.status},
    )


def _marker(turn: ObjectVar[TurnView]) -> rx.Component:
    thoughts = f"{turn.id}/thoughts"
    return islands.Disclosure.create(
        islands.DisclosureButton.create(
            icon("lightbulb"),
            rx.el.span(turn.marker),
            rx.cond(turn.marker_expands, icon("chevron_right", class_name="chevron")),
            enabled=turn.marker_expands,
            class_name="marker",
        ),
        islands.DisclosurePanel.create(
            islands.Text.create(name=thoughts, form="thought"),
            rx.el.footer(islands.CopyButton.create(name=thoughts)),
            class_name="thought",
        ),
        custom_attrs={"data-testid": "chat-thinking-item"},
    )


def _card(turn: ObjectVar[TurnView], selected: rx.Var[bool]) -> rx.Component:
    running = (turn.status == "running") | (turn.status == "queued")
    return rx.el.div(
        rx.el.div(
            rx.match(
                turn.status,
                ("queued", "waiting", icon("clock")),
                ("running", spinner()),
                ("completed", icon("circle_check", class_name="good")),
                ("failed", icon("circle_alert", class_name="bad")),
                icon("circle_stop"),
            ),
            rx.el.h2(_counting_down(turn, turn.title), title=turn.title),
            rx.cond(turn.status == "running", islands.Elapsed.create(since=turn.started_at_ms)),
            rx.cond(turn.verdict, _verdict(turn)),
            class_name="card-head",
        ),
        cautions(turn.cautions, "card-caution"),
        rx.el.div(
            rx.el.div(
                rx.el.p(rx.cond(running, turn.step, turn.summary), role="status"),
                _cost(turn),
                class_name="card-facts",
            ),
            rx.cond(turn.undoes, _undo(turn)),
            _details_button(turn, selected, ""),
            rx.cond(~running, button("Preview", on_click=State.show_pane("preview"))),
            class_name="card-foot",
        ),
        class_name="card",
        custom_attrs={"data-testid": "work-card", "data-selected": selected},
    )


def _verdict(turn: ObjectVar[TurnView]) -> rx.Component:
    return rx.el.span(
        turn.verdict,
        class_name=rx.cond(turn.verdict == "Checked", "badge good", "badge"),
        custom_attrs={"data-testid": "check-verdict"},
    )


def _cost(turn: ObjectVar[TurnView]) -> rx.Component:
    shown = rx.el.span(
        turn.cost,
        title="What this turn's calls cost. Prices and a limit are in Settings.",
        class_name="turn-cost",
        custom_attrs={"data-testid": "turn-cost"},
    )
    return rx.fragment(rx.cond(turn.cost, shown))


def _counting_down(turn: ObjectVar[TurnView], text: rx.Var[str]) -> rx.Component:
    return islands.Countdown.create(text=text, until=turn.retry_at_ms)


def _undo(turn: ObjectVar[TurnView]) -> rx.Component:
    return button("Undo", kind="quiet", test_id="undo-button", on_click=Actions.undo(turn.undoes))


def _build_this() -> rx.Component:
    build = Actions.build_the_plan.throttle(2000)
    return button(
        icon("hammer"), "Build this", kind="primary", test_id="build-plan", on_click=build
    )


def _status_line(turn: ObjectVar[TurnView], selected: rx.Var[bool]) -> rx.Component:
    return rx.el.div(
        rx.cond(turn.status == "queued", icon("clock"), rx.cond(turn.step, spinner())),
        rx.el.p(
            rx.cond(turn.status == "stopped", "Stopped", _counting_down(turn, turn.step)),
            role="status",
        ),
        _details_button(turn, selected, "quiet"),
        _cost(turn),
        class_name="status-line",
    )


def _details_button(turn: ObjectVar[TurnView], selected: rx.Var[bool], kind: str) -> rx.Component:
    return button(
        "Details",
        kind=kind,
        test_id="details-button",
        aria_current=selected,
        on_click=State.open_details(turn.id),
    )


def _waiting(turn: ObjectVar[TurnView]) -> rx.Component:
    stop = rx.cond(
        ~turn.refusal_stops, button("Stop", test_id="stop-waiting", on_click=Actions.stop)
    )
    return rx.el.div(
        rx.el.h3(icon("message_circle_question_mark"), "Waiting for you"),
        rx.cond(
            turn.can_edit & turn.waiting_form.bool(),
            islands.WaitForm.create(asked=turn.waiting_form, key=turn.waiting_form),
            rx.el.p(turn.waiting_for, dir="auto"),
        ),
        rx.cond(
            turn.can_edit & turn.waiting_secret.bool(),
            islands.SecretCard.create(name=turn.waiting_secret, key=turn.waiting_secret),
        ),
        rx.cond(turn.can_edit, rx.el.footer(rx.el.small("A new prompt also ends the wait."), stop)),
        class_name="waiting",
        role="status",
        custom_attrs={"data-testid": "turn-waiting"},
    )


def _failure(turn: ObjectVar[TurnView], can_go_on: rx.Var[bool]) -> rx.Component:
    return problem(
        rx.el.p(turn.error),
        rx.cond(can_go_on & turn.advice.bool(), rx.el.p(turn.advice, class_name="advice")),
        rx.cond(can_go_on, button(icon("rotate_cw"), "Retry", on_click=Actions.retry(turn.id))),
    )
