"""Amounts of money. They are in no event, so no guest, export or remix can come by one."""

from decimal import Decimal, InvalidOperation

from slopweb.errors import SlopwebError
from slopweb.trajectory.events import Value

NANOS_A_DOLLAR = 10**9
MOST_DOLLARS = 1_000_000
NO_LIMIT = 0


class Cost(Value):
    """What one call, or any number of them, cost."""

    nanos: int = 0
    """The known part, in billionths of a US dollar."""
    has_unknown: bool = False
    is_estimate: bool = False

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            nanos=self.nanos + other.nanos,
            has_unknown=self.has_unknown or other.has_unknown,
            is_estimate=self.is_estimate or other.is_estimate,
        )

    def __str__(self) -> str:
        if self.has_unknown and not self.nanos:
            return "unknown"
        about = "about " if self.is_estimate else ""
        return f"{about}{dollars(self.nanos)}{' + unknown' if self.has_unknown else ''}"

    def as_json(self) -> dict[str, float | bool | None]:
        known = self.nanos / NANOS_A_DOLLAR
        total = None if self.has_unknown else known
        return {"usd": total, "known_usd": known, "is_estimate": self.is_estimate}


UNKNOWN = Cost(has_unknown=True)


def to_nanos(amount: Decimal) -> int:
    return round(amount * NANOS_A_DOLLAR)


def dollars(nanos: int) -> str:
    """Formats an amount in cents, or to four places where cents would hide most of it."""
    amount = Decimal(nanos) / NANOS_A_DOLLAR
    if 0 < amount < Decimal("0.0001"):
        return "<$0.0001"
    if amount < Decimal("0.1") and round(amount, 4) != round(amount, 2):
        return f"${amount:.4f}".rstrip("0")
    return f"${amount:,.2f}"


def read_dollars(typed: str, name: str) -> Decimal | None:
    """Reads "2.50" or "$2.50", and nothing as None. `name` begins the error's sentence."""
    if not (plain := typed.strip().removeprefix("$")):
        return None
    try:
        if 0 <= (amount := Decimal(plain)) <= MOST_DOLLARS:
            return Decimal(to_nanos(amount)) / NANOS_A_DOLLAR
    except InvalidOperation:
        pass
    raise SlopwebError(f"{name} is in US dollars, such as 2.50, and at most {MOST_DOLLARS:,}.")


def read_limit(typed: str) -> int | None:
    """Reads a limit in billionths of a dollar, "none" as `NO_LIMIT`, and nothing as None."""
    if typed.strip().lower() == "none":
        return NO_LIMIT
    if (amount := read_dollars(typed, "A limit")) is not None and amount < Decimal("0.0001"):
        raise SlopwebError("A limit is at least $0.0001. To have none, give “none”.")
    return None if amount is None else to_nanos(amount)
