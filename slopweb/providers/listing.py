"""The models that an endpoint says it has."""

from slopweb.providers.endpoint import Endpoint
from slopweb.providers.http import Connection, read_json
from slopweb.providers.payloads import count, objects, string

_CONTEXT_FIELDS = (
    "max_input_tokens",
    "context_length",
    "context_window",
    "max_context_length",
    "max_model_len",
    "meta.n_ctx",
)


async def list_models(endpoint: Endpoint, connection: Connection) -> dict[str, int]:
    """Returns each model's name, with its context size in tokens, or 0 if that is unknown."""
    url = endpoint.url("/models")
    if endpoint.protocol == "anthropic":
        url = url.copy_merge_params({"limit": 1000})
    async with connection.open(endpoint, url) as response:
        listed = objects((await read_json(endpoint, response, "data"))["data"])
    prefix = "models/" if endpoint.preset.name == "gemini" else ""
    found = {string(m.get("id")).removeprefix(prefix): count(m, _CONTEXT_FIELDS) for m in listed}
    return {
        name: found[name] for name in sorted(found, key=str.lower) if name.isprintable() and name
    }
