import pytest

from slopweb.providers.endpoint import Endpoint
from slopweb.providers.presets import PRESETS
from tests.support.models import Asker, endpoint
from tests.support.provider import say

STATELESS = {"store": False, "include": ["reasoning.encrypted_content"]}
LIMIT = {"max_tokens": 32_000}
USAGE = {**LIMIT, "stream_options": {"include_usage": True}}
CACHE = {"cache_control": {"type": "ephemeral"}}
MESSAGES = {**LIMIT, **CACHE}
ADAPTIVE = {"thinking": {"type": "adaptive", "display": "summarized"}}


def gemini(**more):
    return {"extra_body": {"google": {"thinking_config": {"include_thoughts": True, **more}}}}


@pytest.mark.parametrize(
    ("name", "model", "effort", "options"),
    [
        (
            "openai",
            "",
            "low",
            {
                **STATELESS,
                "prompt_cache_key": "p",
                "reasoning": {"summary": "auto", "effort": "low"},
            },
        ),
        ("anthropic", "", "", {**MESSAGES, **ADAPTIVE}),
        ("anthropic", "", "max", {**MESSAGES, **ADAPTIVE, "output_config": {"effort": "max"}}),
        ("anthropic", "claude-sonnet-4-6", "", {**MESSAGES, **ADAPTIVE}),
        (
            "anthropic",
            "claude-haiku-4-5-20251001",
            "high",
            {**MESSAGES, "thinking": {"type": "enabled", "budget_tokens": 10_000}},
        ),
        ("deepseek", "", "", {}),
        ("openrouter", "anthropic/claude", "", {**USAGE, **CACHE, "reasoning": {"enabled": True}}),
        ("openrouter", "", "none", {**USAGE, "reasoning": {"effort": "none"}}),
        ("gemini", "", "", {**USAGE, **gemini()}),
        ("gemini", "", "low", {**USAGE, **gemini(thinking_level="low")}),
        ("groq", "", "high", {**USAGE, "reasoning_effort": "high"}),
        ("mistral", "", "", {**LIMIT, "reasoning_effort": "high"}),
        ("mistral", "", "none", {**LIMIT, "reasoning_effort": "none"}),
        ("ollama", "qwen3", "", USAGE),
        ("lmstudio", "m", "", STATELESS),
        ("llamacpp", "m", "", USAGE),
        ("vllm", "m", "", USAGE),
        ("custom", "m", "", USAGE),
    ],
)
def test_each_preset_sends_the_options_that_its_provider_takes(name, model, effort, options):
    preset = PRESETS[name]
    there = Endpoint(
        preset, preset.base_url, model or preset.model, "", preset.protocols[0], effort
    )
    assert there.options("p") == options


@pytest.mark.parametrize(
    ("preset", "version", "bearer"),
    [("anthropic", "2026-10-21", None), ("custom", "2023-06-01", "Bearer key")],
)
async def test_the_messages_protocol_has_headers_of_its_own(provider, preset, version, bearer):
    provider.reply(say("Hi"))
    await Asker(endpoint(provider, "anthropic", preset)).ask()
    names = ("x-api-key", "anthropic-version", "Authorization")
    assert [provider.headers[0][name] for name in names] == ["key", version, bearer]
