"""What guests do not get of the log: which model it was, and what its provider said of itself."""

from slopweb.trajectory.events import CallAbandoned, CallStarted, Event, ToolFinished, TurnEnded


def for_guests(event: Event) -> Event:
    match event.payload:
        case TurnEnded(error=str()):
            instead = {"error": "This turn failed. The project's members can see why."}
        case CallStarted():
            instead = {"model": ""}
        case CallAbandoned(cause="text_only"):
            instead = {"reason": "The model cannot see images."}
        case CallAbandoned(cause="interrupted"):
            instead = {"reason": "The server was interrupted."}
        case CallAbandoned():
            instead = {"reason": "The call to the model did not go through."}
        case ToolFinished(name="generate_image", ok=False):
            instead = {"result": "Error: No image was made."}
        case _:
            return event
    return event.model_copy(update={"payload": event.payload.model_copy(update=instead)})
