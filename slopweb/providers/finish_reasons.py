"""Says what a reply's finish reason means, on any protocol. An unknown one is no success."""

from typing import Any, Literal

from slopweb.providers.failures import ProviderError
from slopweb.providers.symptoms import ANOTHER_MODEL, WAIT
from slopweb.trajectory.events import Usage

Meaning = Literal["finished", "cut_off", "declined", "bad_call", "passing"]

_REASONS: dict[Meaning, str] = {
    "finished": """stop tool_calls function_call completed end_turn tool_use stop_sequence
        eos eos_token complete tool_call""",
    "cut_off": """length model_length max_tokens max_output_tokens model_context_window_exceeded
        max_messages reasoning_deadline_exceeded""",
    "declined": """content_filter content_filtered refusal guardrail_intervened sensitive
        error_toxic safety recitation language blocklist prohibited_content spii""",
    "bad_call": """function_call_filter malformed_function_call unexpected_tool_call
        too_many_tool_calls malformed_response schema_enforcement_failed""",
    "passing": """error insufficient_system_resource abort aborted network_error repetition
        pause_turn cancelled queued in_progress""",
}
_MEANINGS = {reason: meaning for meaning, reasons in _REASONS.items() for reason in reasons.split()}


def meaning(reason: Any) -> Meaning | None:
    """Returns what a finish reason means, or None if it is unknown.

    Gemini adds a detail after a colon. Some servers end a whole reply without any reason.
    """
    return _MEANINGS.get(str(reason or "stop").partition(":")[0].strip().lower())


def early_end(reason: Any, response: Any, usage: Usage) -> str | None:
    """Returns the reason if the reply is usable but ends early. Raises if it is not usable."""
    cause = f"The provider ended the reply with “{str(reason)[:100]}”."
    match meaning(reason):
        case "finished":
            return None
        case "cut_off" | "declined":
            return str(reason)
        case "bad_call":
            error = ProviderError(
                f"{cause} Its tool call was malformed.", ANOTHER_MODEL, "bad_call"
            )
        case "passing":
            error = ProviderError(f"{cause} It broke off before its end.", WAIT, "passing")
        case None:
            error = ProviderError(f"{cause} That is not known to mean success.", ANOTHER_MODEL)
    error.body, error.usage = response, usage
    raise error
