"""Prices a call: by the provider's own figure, the owner's prices, or the price list."""

from decimal import Decimal
from typing import Any

from slopweb.providers.endpoint import Endpoint, Prices
from slopweb.providers.payloads import count, dig, string
from slopweb.trajectory.cost import MOST_DOLLARS, UNKNOWN, Cost, to_nanos
from slopweb.trajectory.events import Usage


def cost_of(endpoint: Endpoint, usage: Usage, response: Any, guess: Usage) -> Cost:
    """Returns the cost of a call that was billed. It blocks while the list is first loaded.

    `guess` stands in for the tokens of a call that ended before they were reported.
    """
    amount, is_estimate = _billed(dig(response, "usage")), False
    if amount is None:
        is_counted = bool(usage.input or usage.output)
        amount = _priced(endpoint, usage if is_counted else guess, response)
        is_by_picture = endpoint.prices is not None and endpoint.prices.picture is not None
        is_estimate = response is None if is_by_picture else not is_counted
    if amount is None or amount > MOST_DOLLARS:
        return UNKNOWN
    return Cost(nanos=to_nanos(amount), is_estimate=is_estimate and amount > 0)


def listed_prices(endpoint: Endpoint) -> Prices | None:
    """Returns the list's prices of the moment, for a short conversation."""
    if (found := _look_up(endpoint, {}, "")) is None:
        return None

    def base(kind: str) -> Decimal | None:
        price = getattr(found.model_price, f"{kind}_mtok")
        return getattr(price, "base", price)  # type: ignore[no-any-return]

    return Prices(
        input=base("input"),
        cached=base("cache_read"),
        cache_written=base("cache_write"),
        output=(endpoint.protocol == "images" and base("output_image")) or base("output"),
    )


def _billed(counts: Any) -> Decimal | None:
    """Reads OpenRouter's figure. With the user's own upstream key, `cost` is only its fee."""
    figures = [dig(counts, "cost")]
    if dig(counts, "is_byok") is True:
        figures.append(dig(counts, "cost_details", "upstream_inference_cost"))
    if all(type(figure) in (int, float) and 0 <= figure <= MOST_DOLLARS for figure in figures):
        return sum((Decimal(str(figure)) for figure in figures), Decimal())
    return None


def _priced(endpoint: Endpoint, usage: Usage, response: Any) -> Decimal | None:
    prices = endpoint.prices
    if prices and prices.picture is not None:
        return prices.picture
    if not (usage.input or usage.output):
        return Decimal() if prices and not (prices.input or prices.output) else None
    cached = min(usage.cached, usage.input)
    written = min(usage.cache_written, usage.input - cached)
    if prices:
        fresh = prices.input or Decimal()
        return (
            (usage.input - cached - written) * fresh
            + cached * (fresh if prices.cached is None else prices.cached)
            + written * (fresh if prices.cache_written is None else prices.cache_written)
            + usage.output * (prices.output or 0)
        ) / 10**6

    tokens = {"input_tokens": usage.input, "output_tokens": usage.output}
    if endpoint.protocol == "images":
        shown = count(response, ["usage.input_tokens_details.image_tokens"])
        text = count(response, ["usage.output_tokens_details.text_tokens"])
        tokens |= {"input_image_tokens": shown, "output_image_tokens": usage.output - text}
    else:
        tokens |= {"cache_read_tokens": cached, "cache_write_tokens": written}
        tokens |= {"output_reasoning_tokens": min(usage.reasoning, usage.output)}
    found = _look_up(endpoint, tokens, string(dig(response, "service_tier")))
    return found.total_price if found else None


def _look_up(endpoint: Endpoint, tokens: dict[str, int], service_tier: str) -> Any:
    """Goes by the address too: a model's name says nothing of what another host asks for it."""
    if not endpoint.address.startswith("https://"):
        return None
    import genai_prices  # It takes half a second and 40 MB, which a local model never needs.

    try:
        found = genai_prices.calc_price(
            genai_prices.Usage(**tokens),
            endpoint.model,
            provider_api_url=endpoint.address,
            price_context={"service_tier": service_tier} if service_tier else None,
        )
    except (LookupError, ValueError):
        return None
    # Some models are listed without a price.
    return found if any(vars(found.model_price).values()) else None
