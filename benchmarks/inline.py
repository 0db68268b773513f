"""Is the inline parser linear? Ten times the text should take about ten times as long."""

import itertools
import timeit

from slopweb.trajectory.inline import InlineParser

MB = 1_000_000
CHUNK = 16


def repeated(unit: str, head: str = "") -> str:
    return head + unit * (10 * MB // len(unit))


def rising_runs() -> str:
    """No run of backticks has a partner, so each invites a search to the end."""
    return "x " + " ".join("`" * length for length in range(1, 4500))


INPUTS = {
    "thoughts, prose and code": repeated(
        "<think>Check the list first.</think>\nUse `map`:\n\n```js\nlist.map(f)\n```\n\n"
    ),
    "one long thought": repeated("and so on ", "<think>"),
    "only <": repeated("<"),
    "only backticks": repeated("`"),
    "unmatched runs of backticks": rising_runs(),
    "openers in mid-line": repeated("see <think> and "),
    "closed by another tag": repeated("and so on ", "<think>a</thinking>"),
    "Thinking: as a heading": repeated("Thinking: one worry\n\n", "Prompts:\n\n"),
    "a fence never closed": repeated("code\n", "```\n"),
}


def seconds(text: str, chunk: int) -> float:
    """The best of three."""

    def parse() -> None:
        parser = InlineParser()
        for at in range(0, len(text), chunk):
            parser.feed(text[at : at + chunk])
        parser.finish()

    return min(timeit.repeat(parse, number=1, repeat=3))


def main() -> None:
    print(f"{'Input':<30}{'Fed':<10}{'1 MB':>8}{'10 MB':>9}{'Ratio':>8}")
    for (name, text), chunk in itertools.product(INPUTS.items(), (10 * MB, CHUNK)):
        small, large = seconds(text[:MB], chunk), seconds(text[: 10 * MB], chunk)
        fed = f"by {CHUNK}" if chunk == CHUNK else "whole"
        print(f"{name:<30}{fed:<10}{small:>7.3f}s{large:>8.3f}s{large / small:>8.1f}")


if __name__ == "__main__":
    main()
