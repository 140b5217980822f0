"""Run the benchmarks and print them as Markdown: `python -m benchmarks [AREA…] [--only TEXT]`."""

import argparse
import importlib
import os
import sys

import numpy as np

from benchmarks.harness import Job, Measurement, measure, relative_gap

AREAS = ("conjugate", "em", "mixtures", "methods", "tools", "cli", "checks")
HEADER = ("job", "size", "bayeszoo", "peer", "peer's time", "ratio", "target", "MB, ours / peer's", "answers")


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def memory(*sides: Measurement) -> str:
    return " / ".join(f"{side.megabytes:.{0 if side.megabytes >= 10 else 1}f}" for side in sides)


def answers(job: Job, ours: Measurement, peer: Measurement) -> tuple[str, bool]:
    if job.rtol is None:
        return " / ".join(f"{np.ravel(side.answer)[0]:.7g}" for side in (ours, peer)), True
    gap = relative_gap(ours.answer, peer.answer)
    return (
        (f"agree to {gap:.0e}" if gap else "equal", True)
        if gap <= job.rtol
        else (f"DIFFER by {gap:.0e}", False)
    )


def run(job: Job) -> tuple[tuple[str, ...], bool]:
    """Return a job's cells, and whether the two sides gave the same answer."""
    ours = measure(job.ours, in_process=job.in_process)
    if job.peer is None:
        return (job.name, job.size, duration(ours.seconds), "", "", "", "", memory(ours), ""), True
    peer = measure(job.peer, in_process=job.in_process)
    ratio = peer.seconds / ours.seconds
    target = "" if job.target is None else f"{job.target:g}" + ("" if ratio >= job.target else ", missed")
    comparison, agree = answers(job, ours, peer)
    times = (
        duration(ours.seconds),
        job.peer_name,
        duration(peer.seconds),
        f"{ratio:.{1 if ratio >= 1 else 2}f}",
    )
    return (job.name, job.size, *times, target, memory(ours, peer), comparison), agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", default=AREAS, metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--only", default="", help="run only the jobs whose name holds this text")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, NumPy {np.__version__}")
    all_agree = True
    for area in options.areas:
        print(f"\n### {area}\n\n| {' | '.join(HEADER)} |\n|{'---|' * len(HEADER)}")
        for job in importlib.import_module(f"benchmarks.{area}").jobs():
            if options.only in job.name:
                cells, agree = run(job)
                all_agree &= agree
                print(f"| {' | '.join(cells)} |", flush=True)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
