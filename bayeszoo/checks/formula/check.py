"""A verdict on a user's own derivation."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayeszoo.analytic.core import parameters
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.types import Seed
from bayeszoo.catalogue import entry_of
from bayeszoo.checks.formula import cases as generation
from bayeszoo.checks.formula.cases import Case
from bayeszoo.checks.formula.claims import Claim, claim_of
from bayeszoo.checks.formula.report import Finding, FormulaReport
from bayeszoo.checks.mcmc import FALSE_ALARM_RATE
from bayeszoo.checks.zoo import check

# The twin judges this many inputs, and any other on which the formula and the closed form differ.
TWIN_CASES = 12
MCMC_CASES = 3


def check_formula(
    prior: Conjugate[Any],
    update: Callable[..., Any] | None = None,
    *,
    evidence: Callable[..., Any] | None = None,
    predictive: Callable[..., Any] | None = None,
    cases: int = 120,
    mcmc: bool = False,
    seed: Seed = 0,
) -> FormulaReport:
    """Try hand-derived formulas on many generated priors and data sets, and say where they fail.

    `prior` gives the model and its sizes; its values, constants included, are varied. Each function is
    called as f(prior, *data, **known), with NumPy arrays. `update` returns a model of the same class, its
    hyperparameters, or a frozen distribution of the only unknown.
    `evidence` returns log p(data). `predictive` returns log p(row) for
    each row or, if it takes no observations, a frozen distribution.

    A formula passes if it matches the closed form on every input and the PyMC twin's density,
    log p(θ, data) = log p(θ | data) + log p(data), on a dozen of them. `mcmc=True` also samples three.

    >>> import bayeszoo as bz
    >>> def mine(prior, x):
    ...     return {"shape": prior.shape + len(x), "rate": prior.rate + ((x - prior.mu) ** 2).sum() / 2}
    >>> report = bz.check_formula(bz.NormalPrecision(shape=2, rate=1, mu=0), mine)
    >>> report.verdict, report.finding.name
    ('fail', 'shape')
    >>> report.finding.slip
    'n for n/2: the term added to shape is twice what it should be'
    """
    name, rng = entry_of(prior).name, parameters.generator(seed)
    count = parameters.whole("cases", cases, len(generation.SIZES))
    given = {"update": update, "evidence": evidence, "predictive": predictive}
    functions = {role: function for role, function in given.items() if function is not None}
    if not functions:
        raise InputError("check_formula needs a function to check: update, evidence or predictive")
    for role, function in functions.items():
        if not callable(function):
            raise InputError(f"{role} is {function!r:.60}; expected a function of the prior and the data")
    undecided, caveat = None, ""
    for role, function in functions.items():
        tried = list(generation.cases(prior, count, _keywords(function, prior), rng))
        claim = claim_of(role, function, tried[-1])
        if _has_built_in(claim, prior.constants, tried):
            tried = [case.changed(**prior.constants) for case in tried]
            caveat = (
                f" It does not read {', '.join(prior.constants)} from the prior, so only yours was tried."
            )
        report = _judged(name, role, claim, tried, mcmc, rng)
        if report is not None and report.verdict == "fail":
            return report
        undecided = undecided or report
    sampled = f", and passed MCMC on {MCMC_CASES}" if mcmc else ""
    return undecided or FormulaReport(
        name,
        "pass",
        f"Your {' and '.join(functions)} matched the closed form on {count} generated inputs "
        f"and PyMC's density on {min(TWIN_CASES, count)} of them{sampled}.{caveat}",
    )


def _has_built_in(claim: Claim, constants: Mapping[str, Any], tried: list[Case]) -> bool:
    """Say whether a formula was written for the user's own constants, as a closure over sigma is.

    At 0 and 1 that cannot be told from a forgotten term, so those are varied regardless.
    """
    telling = all(not np.isin(value, (0, 1)).all() for value in constants.values())
    return bool(constants) and telling and claim.ignores(constants, tried)


def _keywords(function: Callable[..., Any], prior: Conjugate[Any]) -> set[str]:
    arguments = inspect.signature(function).parameters
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values())
    return set(entry_of(prior).known if takes_any else arguments)


def _judged(
    name: str, role: str, claim: Claim, tried: list[Case], mcmc: bool, rng: Any
) -> FormulaReport | None:
    """Return a report, unless the claim passes."""
    finding = next(filter(None, map(claim.discrepancy, tried)), None)
    if finding is not None:
        fault = finding.problem or _fault(claim, finding, rng)
        if fault is not None:
            finding = replace(finding, slip=claim.slip(finding, tried))
            return FormulaReport(name, "fail", f"Your {role} {fault.rstrip('.')}.", finding)
        reason = f"Your {role} differs from the closed form, but by too little for PyMC to confirm."
        return FormulaReport(name, "inconclusive", reason, finding)
    plan = [(case, False) for case in _spread(tried, TWIN_CASES)]
    plan += [(case, True) for case in _spread(tried, MCMC_CASES) if mcmc]
    for case, sampled in plan:
        options = {
            "claim": claim.posterior(case),
            "mcmc": sampled,
            "rate": FALSE_ALARM_RATE / (3 * MCMC_CASES),
        }
        report = check(case.prior, *case.data, **case.known, **options, seed=rng)
        if report.verdict != "pass":
            return FormulaReport(name, report.verdict, report.reason, Finding(case))
    return None


def _fault(claim: Claim, finding: Finding, rng: Any) -> str | None:
    """Have the twin confirm a difference, so that a fault of the closed form is never blamed on the user."""
    case = finding.case
    try:
        posterior = claim.posterior(case)
    except InputError as error:
        return f"gave an invalid result: {error}"
    report = check(case.prior, *case.data, **case.known, claim=posterior, mcmc=False, seed=rng)
    if posterior is None:
        return f"gives the wrong {finding.name}" if report.verdict == "pass" else None
    # The evidence that the density test expects is the closed form's, and no part of this claim.
    if report.verdict != "fail" or (report.density is not None and report.density.constant_only):
        return None
    return f"gives the wrong {finding.name}: its log density is up to {report.density_error:.2g} from PyMC's"


def _spread(tried: Sequence[Case], count: int) -> Sequence[Case]:
    return tried[:: max(len(tried) // count, 1)][:count]
