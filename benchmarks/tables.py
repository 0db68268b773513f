"""Is reading a table linear? Ten times the rows may cost twelve times the time and memory.

python benchmarks/tables.py
"""

import asyncio
import datetime
import random
import resource
import statistics
import sys
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

from slopweb.documents import reading

SIZES, AT_MOST, RUNS = (50_000, 500_000), 12, 3
PAYEES = ("Bäckerei Müller", "Stadtwerke", "Lidl", "Deutsche Bahn", "Apotheke", "Miete")

Read = Callable[[str, bytes], Awaitable[object]]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def statement(rows: int) -> bytes:
    """Returns a bank's CSV, with an account block, day-first dates and decimal commas."""
    chance, first = random.Random(1), datetime.date(2017, 1, 1)
    lines = ["Konto:;DE02 1203 0000 0000 2020 51", "", "Datum;Empfänger;Zweck;Betrag;Beleg"]
    for n in range(rows):
        day = first + datetime.timedelta(n * 3650 // rows)
        amount = f"{chance.randrange(-(10**7), 10**7) / 100:_.2f}".replace(".", ",").replace(
            "_", "."
        )
        lines.append(f"{day:%d.%m.%Y};{chance.choice(PAYEES)};Rechnung {n};{amount} €;{n:08}")
    return "\r\n".join(lines).encode("utf-8-sig")


def measure(read: Read, content: bytes) -> Cost:
    """Returns the time of the whole call, and the CPU time and peak memory of its reader."""
    started = time.perf_counter()
    asyncio.run(read("statement.csv", content))
    seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, used.ru_utime + used.ru_stime, megabytes)


def median_cost(read: Read, content: bytes) -> Cost:
    """Each run has a new process, since the peak of a process's children is never reset."""
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        runs = [pool.submit(measure, read, content).result() for _ in range(RUNS)]
    return Cost(*map(statistics.median, zip(*runs, strict=True)))


def main() -> int:
    files, ratios = [statement(rows) for rows in SIZES], []
    print(f"{'Call':<10}{'Measure':<13}{SIZES[0]:>10,}{SIZES[1]:>10,}{'Ratio':>8}")
    for read in (reading.describe, reading.table):
        costs = [median_cost(read, content) for content in files]
        for name, small, large in zip(Cost._fields, *costs, strict=True):
            ratios.append(large / small)
            print(f"{read.__name__:<10}{name:<13}{small:>10.2f}{large:>10.2f}{ratios[-1]:>8.1f}")
    print(f"At most {AT_MOST}: {'holds' if max(ratios) <= AT_MOST else 'MISSED'}")
    return max(ratios) > AT_MOST


if __name__ == "__main__":
    sys.exit(main())
