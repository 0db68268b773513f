"""Takes out of an event what guests may not see: the model, providers' words, and private steps."""

from typing import Any

from slopweb.trajectory import events as e
from slopweb.trajectory import unstamped

_STEP_FAILED = "Error: This step failed. The project's members can see why."


def for_guests(event: e.Event) -> e.Event:
    instead = _replacements(event.payload)
    payload = event.payload.model_copy(update=instead)
    return event.model_copy(update={"payload": payload}) if instead else event


def _replacements(payload: e.Payload) -> dict[str, Any]:
    match payload:
        case e.TurnStarted() | e.MessageAdded() if payload.files:
            return {"files": tuple(one.model_copy(update={"hash": ""}) for one in payload.files)}
        case e.TurnEnded(error=str()):
            return {"error": "This turn failed. The project's members can see why."}
        case e.CallStarted():
            return {"model": ""}
        case e.CallAbandoned(cause="text_only"):
            return {"reason": "The model cannot see images."}
        case e.CallAbandoned(cause="interrupted"):
            return {"reason": "The server was interrupted."}
        case e.CallAbandoned():
            return {"reason": "The call to the model did not go through."}
        case e.CheckFinished():
            why = payload.not_checked and "The project's members can see why."
            return {"not_checked": why, "access": (), "open_data": ()}
        case e.ToolStarted() if _guests_see(payload) == "label":
            return {"path": "", "doing": ""}
        case e.TurnWaiting() if _guests_see(payload) == "label":
            return {
                "arguments": {},
                "secret": "",
                "questions": (),
                "approval": None,
                "reason": "An answer from one of the project's editors.",
            }
        case e.WaitAnswered():
            return {"approved": ""}
        case e.ToolFinished(ok=ok) if _guests_see(payload) == "label":
            return {"arguments": {}, "result": "" if ok else _STEP_FAILED, "result_images": ()}
        case e.ToolFinished(ok=False) if _guests_see(payload) == "successes":
            return {"result": _STEP_FAILED}
        case _:
            return {}


def _guests_see(step: e.ToolStarted | e.ToolFinished | e.TurnWaiting) -> str:
    return (step.traits or unstamped.traits_of(step.name)).guests_see
