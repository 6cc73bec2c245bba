"""The rule for how often to repeat what is timed, as in stopwatch.h."""

import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def best_of(runs: int, work: Callable[[], Result]) -> tuple[float, Result]:
    """Return the seconds that the quickest run took, and the last run's result."""
    times: list[float] = []
    spent = 0.0
    while True:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
        spent += times[-1]
        enough = len(times) >= runs or (len(times) >= 2 and spent >= runs)
        if spent >= 0.005 * runs and enough:
            return min(times), result
