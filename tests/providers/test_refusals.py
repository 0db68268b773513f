"""What providers really say when they refuse, and what is made of it."""

import json
import time

import pytest

from slopweb.providers.output_limits import lowered
from slopweb.trajectory.events import Usage
from tests.providers.test_model import error, failure
from tests.support.models import Asker, chunks, endpoint
from tests.support.provider import say

RETRY_INFO = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3s"}
DAILY = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}
TOO_LARGE = "Request too large for m on tokens per minute (TPM): Limit 8000, Requested {}, please"


@pytest.mark.parametrize(
    ("status", "body", "advice", "fault"),
    [
        (429, error("You have reached your API usage limits: x"), "spending limit", "lasting"),
        (400, error("You have reached your specified API usage limits."), "spending", "lasting"),
        (429, error("No", code="project_spend_limit_exceeded"), "spending limit", "lasting"),
        (403, error("Key limit exceeded (total limit)"), "spending limit", "lasting"),
        (429, error("Your prepayment credits are depleted."), "credit", "lasting"),
        (429, error("Quota exceeded for metric: x, limit: 0, model: m"), "not include", "lasting"),
        (429, f"[{error('Quota exceeded', details=[DAILY, RETRY_INFO])}]", "tomorrow", "lasting"),
        (429, error("Rate limit exceeded: free-models-per-day."), "tomorrow", "lasting"),
        (400, error("Not here", status="FAILED_PRECONDITION"), "account's settings", "lasting"),
        (413, error(TOO_LARGE.format(9000), code="rate_limit_exceeded"), "8000 tokens a", "size"),
        (429, error("Request too large on tokens per min (TPM): Limit 30,000"), "30,000", "size"),
        (498, error("Busy", code="capacity_exceeded"), "Wait", "passing"),
        (400, error("Failed to call", code="tool_use_failed"), "another model", "bad_call"),
        (400, error("Parsing failed.", code="output_parse_failed"), "another model", "bad_call"),
        (500, error("error parsing tool call: raw='<p>flagged'"), "another model", "bad_call"),
        (500, error("Failed to parse tool call arguments as JSON"), "another model", "bad_call"),
        (200, error("No", code="bio_policy"), "another way", "lasting"),
        (200, error("No", type="billing_error"), "credit", "lasting"),
        (200, error("No", type="permission_error"), "key", "lasting"),
        (200, error("No", type="request_too_large"), "shorter", "size"),
        (200, error("No", code="unsupported_image_media_type"), "Retry", "images"),
    ],
)
async def test_a_documented_error_gets_its_own_advice(provider, status, body, advice, fault):
    provider.verbatim(status, body.encode())
    refusal = await failure(endpoint(provider))
    assert advice in str(refusal).removeprefix(refusal.cause)
    assert refusal.fault == fault


def used_up(reset, name="x-ratelimit-{}-tokens"):
    return {name.format("reset"): reset, name.format("remaining"): "0"}


@pytest.mark.parametrize(
    ("body", "headers", "wait"),
    [
        (f"[{error('Slow down', details=[RETRY_INFO])}]", {}, 3),
        (error("Please retry in 3.5s.", details=[RETRY_INFO]), {}, 3.5),
        (error("Please try again in 7m59.5s. Need more?"), {}, 479.5),
        (error("No", metadata={"raw": json.dumps(RETRY_INFO)}), {}, 3),
        ('{"detail": "Please wait 1 minute and 30 seconds"}', {}, 90),
        (error("Please try again in 28ms."), {}, 0.028),
        (error("Please retry after 6 seconds."), {}, 6),
        (error("Please try again in 9s."), {"Retry-After": "2"}, 2),
        (error("No"), used_up("1m2s") | {"x-ratelimit-reset-requests": "5h"}, 62),
        (error("No"), used_up("2020-01-01T00:00:00Z", "anthropic-ratelimit-tokens-{}"), 0),
        (error("Please try again in a while."), {"x-ratelimit-reset-tokens": "5s"}, None),
    ],
)
async def test_a_stated_wait_is_read_wherever_it_is(provider, body, headers, wait):
    provider.verbatim(429, body.encode(), headers)
    assert (await failure(endpoint(provider))).retry_after == wait


async def test_a_wait_is_read_from_an_error_inside_a_stream(provider):
    reset = used_up(str(round((time.time() + 3600) * 1000)), "X-RateLimit-{}")
    provider.stream({"error": {"message": "No", "code": 429, "metadata": {"headers": reset}}})
    assert 3000 < (await failure(endpoint(provider, "chat"))).retry_after <= 3601


CONTEXT = "This model's maximum context length is 16384 tokens"


@pytest.mark.parametrize(
    ("refusal", "tokens"),
    [
        ("max_tokens is too large: 32000. This model supports at most 16384 completion", 16_384),
        ("max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens", 8192),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("`max_completion_tokens` must be less than or equal to `8192`, the maximum", 8192),
        ("a maxOutputTokens value of 32000 but the range is from 1 to 8193 (exclusive)", 8192),
        ("max_tokens (32000) exceeds model's maximum output tokens (4096) for model m", 4096),
        ("or fewer max_tokens. You requested up to 32000 tokens, but can only afford 2666.", 2666),
        ("or fewer max_tokens. You requested up to 32000 tokens, but can only afford 26.", None),
        ("Request too large on output tokens per minute (OTPM): Limit 1000, Requested 32000", 1000),
        ("max_tokens is too high", 16_000),
        ("Range of max_tokens should be [1, 8192]", 8192),
        ("The maximum tokens you requested exceeds the model limit of 8192", 8192),
        ("context length of 32768 tokens. You requested a total of 36000 tokens", 28_668),
        ("max_tokens=32000 cannot be greater than max_model_len=16384", 16_000),
        ("maximum context length is 131072 tokens. However, you requested 161000 tokens", None),
        (f"{CONTEXT}. However, you requested 35000 tokens (3000 in the messages", 13_284),
        (f"{CONTEXT}. However, you requested about 52000 tokens (20000 of text input", None),
        (f"'max_tokens' is too large: 32000. {CONTEXT} and your request has 602 input", 15_682),
        (f"{CONTEXT}. However, you requested 32000 output tokens and your prompt", 16_000),
        ("input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", 9900),
        ("`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 17 `inputs` tokens", 3979),
        (TOO_LARGE.format(34_900), 5000),
        (TOO_LARGE.format(14_810), None),
        ("prompt is too long: 250000 tokens > 200000 maximum", None),
    ],
)
def test_the_output_limit_goes_down_to_what_the_refusal_allows(refusal, tokens):
    found = lowered(32_000, refusal)
    assert (found and found.tokens) == tokens


@pytest.mark.parametrize(
    ("protocol", "preset", "fields", "sent"),
    [
        ("chat", "custom", {}, {"max_tokens": 32_000}),
        ("chat", "custom", {"context_tokens": 8000}, {"max_tokens": 4000}),
        ("chat", "openai", {"max_output_tokens": 99_000}, {"max_completion_tokens": 99_000}),
        ("responses", "custom", {}, {}),
        ("responses", "custom", {"max_output_tokens": 5000}, {"max_output_tokens": 5000}),
        ("anthropic", "custom", {"max_output_tokens": 5000}, {"max_tokens": 5000}),
    ],
)
def test_the_output_limit_is_sent_in_its_protocols_field(provider, protocol, preset, fields, sent):
    options = endpoint(provider, protocol, preset, **fields).options()
    assert {name: value for name, value in options.items() if name.startswith("max_")} == sent


def test_a_budget_for_thinking_stays_below_the_output_limit(provider):
    haiku = endpoint(provider, "anthropic", "anthropic", "claude-haiku-4-5", max_output_tokens=6000)
    assert haiku.options()["thinking"] == {"type": "enabled", "budget_tokens": 3000}


@pytest.mark.parametrize(
    ("message", "instead"),
    [
        ("'max_tokens' is not supported. Use 'max_completion_tokens'.", ["max_completion_tokens"]),
        ("Unrecognized request argument supplied: max_tokens", []),
    ],
)
async def test_a_server_that_refuses_the_limits_field_is_asked_otherwise(
    provider, message, instead
):
    provider.objection = lambda request: "max_tokens" in request and message
    provider.reply(say("Hi"))
    await Asker(endpoint(provider, "chat")).ask()
    assert [name for name in provider.requests[1] if name.startswith("max_")] == instead


@pytest.mark.parametrize(
    ("reason", "fault"),
    [
        ("function_call_filter: MALFORMED_FUNCTION_CALL", "bad_call"),
        ("abort", "passing"),
        ("ERROR", "passing"),
        ("something_new", "lasting"),
        (["odd"], "lasting"),
    ],
)
async def test_only_a_known_good_finish_reason_is_a_success(provider, reason, fault):
    provider.stream(*chunks({"content": "Well"}, finish=reason))
    refusal = await failure(endpoint(provider, "chat"))
    assert (str(reason) in refusal.cause, refusal.fault) == (True, fault)


@pytest.mark.parametrize(
    ("protocol", "body", "fault"),
    [
        ("anthropic", {"content": [], "stop_reason": "schema_enforcement_failed"}, "bad_call"),
        ("anthropic", {"content": [], "stop_reason": "something_new"}, "lasting"),
        ("responses", {"output": [], "status": "cancelled"}, "passing"),
        (
            "chat",
            {"choices": [{"finish_reason": "stop", "native_finish_reason": "MALFORMED_RESPONSE"}]},
            "bad_call",
        ),
    ],
)
async def test_each_protocols_endings_are_judged_alike(provider, protocol, body, fault):
    provider.verbatim(200, json.dumps(body).encode())
    assert (await failure(endpoint(provider, protocol))).fault == fault


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        ({"total_tokens": 109}, Usage(input=35, output=74, reasoning=62)),
        ({"total_tokens": 47, "reasoning_tokens": 9}, Usage(input=35, output=12, reasoning=9)),
        ({"num_cached_tokens": 30}, Usage(input=35, cached=30, output=12)),
        (
            {"total_tokens": 107, "completion_tokens_details": {"reasoning_tokens": 60}},
            Usage(input=35, output=72, reasoning=60),
        ),
    ],
    ids=["Gemini", "SGLang", "Mistral", "xAI"],
)
async def test_tokens_are_counted_wherever_a_server_puts_them(provider, counts, usage):
    *events, done = chunks({"content": "Hi"})
    provider.stream(
        *events, {"usage": {"prompt_tokens": 35, "completion_tokens": 12, **counts}}, done
    )
    assert (await Asker(endpoint(provider, "chat")).ask()).usage == usage
