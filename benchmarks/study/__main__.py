"""Measure the checker's false alarms, inconclusive runs and power, and print them as Markdown.

Seeds are 0, 1, 2, … and every run counts.
"""

import argparse
import json
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy import stats

import bayeszoo as bz
from bayeszoo.catalogue import ENTRIES, ROWS, Entry, entry_named
from bayeszoo.checks.conjugate import subject
from bayeszoo.checks.judge import judge_chains
from bayeszoo.checks.mcmc import FALSE_ALARM_RATE
from benchmarks.study.bad_chains import BAD_CHAINS
from benchmarks.study.slips import SLIPS

# Posteriors with no variance or no mean, on which a test of means and sds raises false alarms.
HEAVY_TAILS = tuple(
    Entry(name, "", "", "", prior, (data,))
    for name, prior, data in [
        ("inverse gamma, shape 0.8", bz.NormalVariance(0.3, 1, mu=0), [1.3]),
        ("inverse gamma, shape 1.5", bz.NormalVariance(0.5, 1, mu=0), [1.3, -0.4]),
        ("normal-inverse-gamma, shape 2", bz.NormalInverseGamma(0, 1, 0.5, 1), [1.3, -0.4, 2.2]),
        ("Pareto, shape 1.5", bz.ParetoUniform(0.5, 1), [1.7]),
    ]
)
RIGHT = (*ENTRIES, *HEAVY_TAILS)
CASES = json.loads((Path(__file__).parents[2] / "tests" / "cases" / "conjugate.json").read_text())
POWER_RUNS = 10


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), end="\n\n", flush=True)


def right_run(job):
    entry = RIGHT[job[0]]
    report = bz.check(entry.prior, *entry.data, **entry.known, seed=job[1])
    return report.verdict, report.mcmc.p_value


def false_alarms(pool, runs):
    jobs = [(k, seed) for k in range(len(RIGHT)) for seed in range(k * runs, (k + 1) * runs)]
    results = list(pool.map(right_run, jobs, chunksize=10))
    groups = {"conjugate rows": range(len(ROWS)), "mixtures": range(len(ROWS), len(ENTRIES))}
    groups |= {"heavy tails": range(len(ENTRIES), len(RIGHT)), "all": range(len(RIGHT))}
    rows = []
    for name, members in groups.items():
        own = [result for (k, _), result in zip(jobs, results, strict=True) if k in members]
        counts, would_fail = Counter(verdict for verdict, _ in own), sum(p < 0.01 for _, p in own)
        rows.append(
            (
                name,
                len(own),
                counts["fail"],
                would_fail,
                f"{counts['inconclusive']} ({counts['inconclusive'] / len(own):.2%})",
            )
        )
    table(("right answers", "checks", "false alarms at 1e-3", "at 1e-2", "inconclusive"), rows)
    judged = sum(verdict != "inconclusive" for verdict, _ in results)
    test = stats.binomtest(rows[-1][2], judged, FALSE_ALARM_RATE)
    print("The 95% interval for the false-alarm rate is {:.1e} to {:.1e}.".format(*test.proportion_ci()))
    undecided = Counter(
        RIGHT[k].name for (k, _), (verdict, _) in zip(jobs, results, strict=True) if verdict == "inconclusive"
    )
    print(f"Inconclusive runs, of {runs} each: {dict(undecided.most_common())}\n")


def reference_run(case):
    return bz.check(
        getattr(bz, case["class"])(**case["prior"]), *case["args"], **case["kwargs"], mcmc=False
    ).verdict


def reference_cases(pool, runs):
    counts = Counter(zip((case["kind"] for case in CASES), pool.map(reference_run, CASES), strict=True))
    verdicts = ("pass", "inconclusive", "fail")
    kinds = dict.fromkeys(case["kind"] for case in CASES)
    table(("reference cases", *verdicts), [(kind, *(counts[kind, v] for v in verdicts)) for kind in kinds])


def mcmc_catches(entry, claims):
    """How often MCMC alone rejects each claim, all judged on the same chains."""
    subjects = [subject(entry.prior, *entry.data, claim=claim, **entry.known) for claim in claims]
    caught = np.zeros(len(claims), dtype=int)
    for seed in range(POWER_RUNS):
        chains = bz.check(entry.prior, *entry.data, **entry.known, seed=seed).chains
        caught += [judge_chains(one, chains, seed=seed).verdict == "fail" for one in subjects]
    return caught


def nudged(posterior, name, error):
    """The posterior with one hyperparameter off by a share, or by at least 1 if it is a count."""
    value = posterior.hyperparameters[name]
    for sign in (1, -1):
        moved = (
            value + sign * max(1, round(value * error))
            if isinstance(value, int)
            else value * (1 + sign * error)
        )
        try:
            return type(posterior)(**{**posterior.hyperparameters, **posterior.constants, name: moved})
        except bz.InputError:
            continue
    raise ValueError(f"{name} of {posterior} cannot move by {error}")


def planted_run(k):
    entry = ROWS[k]
    posterior = entry.prior.update(*entry.data, **entry.known)
    claims = [
        nudged(posterior, name, error)
        for error in (1e-4, 0.01, 0.1)
        for name in posterior.hyperparameter_names
    ]
    by_density = [
        bz.check(entry.prior, *entry.data, **entry.known, claim=c, mcmc=False).verdict == "fail"
        for c in claims
    ]
    return np.stack([by_density, mcmc_catches(entry, claims)]).reshape(2, 3, -1)


def planted_errors(pool, runs):
    by_density, by_mcmc = np.concatenate(list(pool.map(planted_run, range(len(ROWS)))), axis=-1)
    rows = [
        (error, f"{density.sum()} of {density.size}", f"{mcmc.mean() / POWER_RUNS:.0%}")
        for error, density, mcmc in zip(("0.01%", "1%", "10%"), by_density, by_mcmc, strict=True)
    ]
    table(("one hyperparameter off by", "caught by the density test", "caught by MCMC alone"), rows)


def slip_run(k):
    slip = SLIPS[k]
    entry = entry_named(slip.model)
    report = slip.report()
    power = "–"
    if slip.role == "update":
        rows = entry.prior._data(*entry.data, **entry.known)
        takes = slip.function.__code__.co_varnames[1 : slip.function.__code__.co_argcount]
        entry = Entry(
            entry.name,
            "",
            "",
            "",
            entry.prior,
            entry.data,
            {k: v for k, v in entry.known.items() if k in takes},
        )
        values = slip.function(entry.prior, *(rows[name] for name in takes))
        values = values.values() if isinstance(values, dict) else values
        power = f"{mcmc_catches(entry, [entry.model(*values, **entry.prior.constants)])[0]} of {POWER_RUNS}"
    return (
        slip.model,
        slip.what,
        report.verdict,
        "yes" if slip.diagnosed(report) else "no",
        power,
    )


def realistic_slips(pool, runs):
    table(
        ("model", "slip", "verdict", "slip named", "MCMC alone, on the example"),
        pool.map(slip_run, range(len(SLIPS))),
    )


def bad_run(job):
    return BAD_CHAINS[job[0]](job[1]).verdict


def bad_chains(pool, runs):
    verdicts = ("pass", "inconclusive", "fail")
    counts = {name: Counter(pool.map(bad_run, [(name, seed) for seed in range(50)])) for name in BAD_CHAINS}
    table(("chains", *verdicts), [(name, *(count[v] for v in verdicts)) for name, count in counts.items()])


PARTS = {
    part.__name__: part
    for part in (false_alarms, reference_cases, planted_errors, realistic_slips, bad_chains)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--runs", type=int, default=130, help="checks of each right answer")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.workers) as workers:
        for part in options.parts:
            PARTS[part](workers, options.runs)
