from decimal import Decimal

import pytest
from genai_prices import Usage as ListedUsage
from genai_prices import calc_price

from slopweb.errors import SlopwebError
from slopweb.providers import anthropic, chat, responses
from slopweb.providers.endpoint import Endpoint, Prices
from slopweb.providers.presets import CUSTOM, PRESETS
from slopweb.providers.pricing import cost_of, listed_prices
from slopweb.trajectory.cost import UNKNOWN, Cost, read_limit
from slopweb.trajectory.events import Usage

TYPED = Prices(input=3, cached="0.3", cache_written="3.75", output=15)
LOCAL = Endpoint(CUSTOM, "http://localhost:8080/v1", "gpt-4o")


def hosted(preset, model, protocol="chat"):
    return Endpoint(PRESETS[preset], PRESETS[preset].base_url, model, protocol=protocol)


def usd(endpoint, response=None, **tokens):
    return cost_of(endpoint, Usage(**tokens), response or {}, Usage()).as_json()["usd"]


# Each has 1,000 fresh tokens, 8,000 read from the cache, 2,000 written to it, and 500 out.
DETAILS = {"cached_tokens": 8000, "cache_write_tokens": 2000}
SAME_CALL = [
    (
        anthropic,
        {"input_tokens": 1000, "cache_read_input_tokens": 8000, "output_tokens": 500}
        | {"cache_creation_input_tokens": 2000, "output_tokens_details": {"thinking_tokens": 400}},
    ),
    (
        responses,
        {"input_tokens": 11_000, "input_tokens_details": DETAILS, "output_tokens": 500}
        | {"output_tokens_details": {"reasoning_tokens": 400}},
    ),
    (
        chat,
        {"prompt_tokens": 11_000, "prompt_tokens_details": DETAILS, "completion_tokens": 500}
        | {"completion_tokens_details": {"reasoning_tokens": 400}},
    ),
    # Gemini has its reasoning only in the total.
    (
        chat,
        {"prompt_tokens": 11_000, "prompt_tokens_details": DETAILS, "completion_tokens": 100}
        | {"total_tokens": 11_500},
    ),
]


@pytest.mark.parametrize(("wire", "counts"), SAME_CALL)
@pytest.mark.parametrize(
    "endpoint",
    [hosted("anthropic", "claude-sonnet-4-0"), Endpoint(CUSTOM, LOCAL.base_url, "m", prices=TYPED)],
    ids=["listed", "typed"],
)
def test_each_kind_of_token_is_priced_once(wire, counts, endpoint):
    response = {"usage": counts, "choices": [{"message": {"content": "Hi"}}]}
    cost = cost_of(endpoint, wire.read_reply(endpoint, response).usage, response, Usage())
    assert cost == Cost(nanos=1000 * 3000 + 8000 * 300 + 2000 * 3750 + 500 * 15_000)


def test_a_long_context_has_its_own_prices_for_all_of_the_call():
    gpt = hosted("openai", "gpt-6.2-sol")
    assert usd(gpt, input=250_000, output=1000) == 0.5 + 0.01
    assert usd(gpt, input=500_000, output=1000) == 2 + 0.015


def test_the_tier_that_served_a_call_is_priced():
    gpt, tokens = hosted("openai", "gpt-6.2-sol"), {"input": 1000, "output": 100}
    assert usd(gpt, {"service_tier": "priority"}, **tokens) > usd(gpt, **tokens)


def test_a_pictures_output_is_priced_as_image_tokens():
    tokens = ListedUsage(input_tokens=50, output_tokens=4000, output_image_tokens=4000)
    expected = calc_price(tokens, "gpt-image-1.5", provider_id="openai").total_price
    assert usd(hosted("openai", "gpt-image-1.5", "images"), input=50, output=4000) == float(
        expected
    )


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"cost": 0.0013123, "cost_details": {"upstream_inference_cost": 0.0013123}}, 0.0013123),
        ({"cost": 0.05, "is_byok": True, "cost_details": {"upstream_inference_cost": 1}}, 1.05),
        ({"cost": 0}, 0),
        *(({"cost": odd}, 3) for odd in (None, "1", -1, True, float("nan"), 1e30)),
    ],
)
def test_the_providers_own_figure_wins_if_it_is_one(counts, expected):
    endpoint = Endpoint(CUSTOM, LOCAL.base_url, "m", prices=TYPED)
    assert usd(endpoint, {"usage": counts}, input=1_000_000) == expected


@pytest.mark.parametrize(
    "endpoint",
    [
        LOCAL,
        Endpoint(CUSTOM, "https://proxy.example/v1", "gpt-4o"),
        hosted("openai", "no-such-model"),
        hosted("gemini", "gemma-3"),
    ],
)
def test_a_price_that_is_not_known_is_not_zero(endpoint):
    assert cost_of(endpoint, Usage(input=5, output=5), {}, Usage()) == UNKNOWN


def test_a_picture_without_a_count_of_tokens_is_unknown():
    assert usd(hosted("openai", "gpt-image-1.5", "images")) is None


@pytest.mark.parametrize("preset", [name for name, preset in PRESETS.items() if preset.model])
def test_the_list_has_each_presets_model(preset):
    assert listed_prices(hosted(preset, PRESETS[preset].model)).output > Decimal()


@pytest.mark.parametrize(
    ("cost", "shown"),
    [
        (Cost(), "$0.00"),
        (Cost(nanos=11_300), "<$0.0001"),
        (Cost(nanos=1_312_300), "$0.0013"),
        (Cost(nanos=50_000_000), "$0.05"),
        (Cost(nanos=1234_567_000_000, is_estimate=True), "about $1,234.57"),
        (Cost() + UNKNOWN, "unknown"),
        (Cost(nanos=10**9) + UNKNOWN, "$1.00 + unknown"),
    ],
)
def test_an_amount_says_how_well_it_is_known(cost, shown):
    assert str(cost) == shown


@pytest.mark.parametrize("typed", ["0", "-1", "1,50", "NaN", "inf", "1e99", "1e-20", "two"])
def test_a_limit_that_is_no_amount_is_refused(typed):
    with pytest.raises(SlopwebError, match="A limit is"):
        read_limit(typed)
