"""What a benchmark job is, and how one is measured."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

TIMED_ONCE_FROM_SECONDS = 30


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
    megabytes: float
    answer: Any


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def allocated_peak(call: Callable[[], Any]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def watching_children(call: Callable[[], Any]) -> Measurement:
    """One call, with the most resident memory that its processes were seen to hold."""
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(timed, call)
        while wait([running], timeout=0.02).not_done:
            with suppress(psutil.NoSuchProcess):
                # A process that has been forked but not yet replaced shows this one's memory.
                own = psutil.Process()
                children = [
                    child for child in own.children(recursive=True) if child.cmdline() != own.cmdline()
                ]
                peak = max(peak, sum(child.memory_info().rss for child in children))
    seconds, answer = running.result()
    return Measurement(seconds, peak / 1e6, answer)


def measure(call: Callable[[], Any], *, in_process: bool) -> Measurement:
    """A call that warms caches, then the median of 3 to 25 more. A very long call is timed once."""
    # BLAS and OpenMP threads spin for a while after their work, which would slow the next side.
    time.sleep(0.3)
    if in_process:
        call()
        megabytes = allocated_peak(call)
    else:
        first = watching_children(call)
        if first.seconds > TIMED_ONCE_FROM_SECONDS:
            return first
        megabytes = first.megabytes
    times: list[float] = []
    while len(times) < 3 or (len(times) < 25 and sum(times) < 0.5):
        seconds, answer = timed(call)
        times.append(seconds)
    return Measurement(statistics.median(times), megabytes, answer)


def relative_gap(ours: Any, peer: Any) -> float:
    ours, peer = np.asarray(ours, dtype=float), np.asarray(peer, dtype=float)
    return float(np.max(np.abs(ours - peer)) / np.max(np.abs(peer)))
