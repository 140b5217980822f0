"""What a benchmark job is, and how one is measured."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Job:
    """One job at one size. `ours` and `peer` take no arguments and return their answers.

    Make the data inside the generator that yields the job, so that only one job's data is alive at a time.
    """

    name: str
    size: str
    ours: Callable[[], Any]
    peer: Callable[[], Any] | None = None
    peer_name: str = ""
    target: float | None = None
    # The answers must agree to this relative tolerance. None shows both, where they may rightly differ.
    rtol: float | None = 1e-6
    # False for jobs that run in processes of their own, where this one's allocations say nothing.
    in_process: bool = True


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float | None
    answer: Any


def measure(call: Callable[[], Any], *, in_process: bool, budget: float = 0.5) -> Measurement:
    """One traced call, which also warms caches, then the median of up to 25 timed ones within the budget."""
    megabytes = None
    if in_process:
        tracemalloc.start()
        call()
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    times: list[float] = []
    while len(times) < 25 and (sum(times) < budget or (len(times) < 3 and sum(times) < 4 * budget)):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return Measurement(statistics.median(times), megabytes, answer)


def relative_gap(ours: Any, peer: Any) -> float:
    ours, peer = np.asarray(ours, dtype=float), np.asarray(peer, dtype=float)
    return float(np.max(np.abs(ours - peer)) / np.max(np.abs(peer)))
