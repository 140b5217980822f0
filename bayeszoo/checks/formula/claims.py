"""What a formula may claim: a posterior, an evidence or a predictive."""

import inspect
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.record import Record
from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.answers import hyperparameters
from bayeszoo.checks.formula import slips
from bayeszoo.checks.formula.cases import Case
from bayeszoo.checks.formula.report import Finding
from bayeszoo.checks.marginals import is_law, log_density_of

# A right formula in plain float64 errs by far less than this on the generated inputs.
_SAME = 1e-9
_SLIP_CASES = 12
_POINTS = 8


@dataclass(frozen=True)
class Claim(ABC):
    """A user's function, and the closed form's answer to the same question."""

    function: Callable[..., Any]

    @abstractmethod
    def answer(self, case: Case) -> dict[str, Array]:
        """Return the function's result, by name."""

    @abstractmethod
    def right(self, case: Case) -> dict[str, Array]:
        """Return the closed form's result, by name."""

    def posterior(self, case: Case) -> Any:
        """Return the posterior to hold against the twin; None is the closed form's own."""
        return None

    def guesses(self, name: str, first: slips.Answer) -> Any:
        """Yield guesses at the slip."""
        return slips.density_guesses(name, lambda case: self.right(case)[name], first)

    def discrepancy(self, case: Case) -> Finding | None:
        """Return how the function fails or differs from the closed form on this case, if it does."""
        try:
            with np.errstate(all="ignore"):
                got = self.answer(case)
        except InputError as error:
            return Finding(case, problem=f"gave an invalid result: {error}")
        except Exception as error:
            return Finding(case, problem=f"raised {_described(error)}")
        want = self.right(case)
        wrong = [name for name in want if not slips.agree(got[name], want[name], _SAME)]
        if not wrong:
            return None
        return Finding(case, wrong[0], got[wrong[0]][()], want[wrong[0]][()], others=tuple(wrong[1:]))

    def ignores(self, values: Mapping[str, Any], tried: list[Case]) -> bool:
        """Say whether the function answers the same when these values are put in the prior."""
        with suppress(Exception), np.errstate(all="ignore"):
            pairs = ((self.answer(case), self.answer(case.changed(**values))) for case in tried)
            return all(np.array_equal(one[name], other[name]) for one, other in pairs for name in one)
        return False

    def slip(self, finding: Finding, tried: list[Case]) -> str | None:
        """Return the slip that explains the finding and a spread of the other cases."""
        if finding.case.size == 1 and not any(self.discrepancy(case) for case in tried if case.size > 1):
            return "it is right from two observations on, but not for one, as when a sample variance is 0/0"
        if finding.name is None:
            return None
        answers = [(finding.case, np.asarray(finding.got))]
        for case in tried[:: -max(len(tried) // _SLIP_CASES, 1)]:
            found = self.discrepancy(case)
            if found is None or found.problem is None:
                answers.append((case, self.answer(case)[finding.name]))
        slip = slips.likely_slip(self.guesses(finding.name, answers[0]), answers)
        if slip is None and self.ignores(finding.case.prior.hyperparameters, tried):
            return "it never reads the prior that it is given, whose values are varied"
        return slip


class UpdateClaim(Claim):
    """function(prior, *data) returns a model of the prior's class, or its hyperparameters by name."""

    def answer(self, case: Case) -> dict[str, Array]:
        """Return the claimed hyperparameters, which need not be valid ones."""
        values = hyperparameters(case.prior, case.apply(self.function))
        claimed = {name: _numeric(name, values[name], case) for name in case.prior.hyperparameter_names}
        # The constructor puts valid values in their usual form, such as an angle within one turn.
        with suppress(InputError):
            return _arrays(type(case.prior)(**claimed, **case.prior.constants))
        return claimed

    def right(self, case: Case) -> dict[str, Array]:
        """Return the closed form's hyperparameters."""
        return _arrays(case.posterior())

    def posterior(self, case: Case) -> Any:
        """Return the claimed posterior."""
        return type(case.prior)(**self.answer(case), **case.prior.constants)

    def guesses(self, name: str, first: slips.Answer) -> Any:
        """Yield guesses at the slip."""
        return slips.update_guesses(name, first)

    def discrepancy(self, case: Case) -> Finding | None:
        """Return the first wrong hyperparameter, or else a known constant that the result has changed."""
        if finding := super().discrepancy(case):
            return finding
        result = case.apply(self.function)
        for name, value in (result.constants if isinstance(result, Record) else {}).items():
            if not slips.agree(slips.numbers(value), want := case.prior.constants.get(name, value)):
                return Finding(case, problem=f"changed the known {name} from {want} to {value}")
        return None


class LawClaim(Claim):
    """function(prior, *data) returns a frozen distribution for the model's only unknown."""

    def answer(self, case: Case) -> dict[str, Array]:
        """Return the claimed log density at a few draws from the closed form."""
        law, (points,) = case.apply(self.function), case.posterior().sample(_POINTS, seed=0).values()
        densities = [np.sum(log_density_of(law, point)) for point in points]
        return {"log density": _numeric("the log density", densities, case)}

    def right(self, case: Case) -> dict[str, Array]:
        """Return the closed form's log density at the same draws."""
        posterior = case.posterior()
        return {"log density": np.asarray(posterior.log_density(posterior.sample(_POINTS, seed=0)))}


class EvidenceClaim(Claim):
    """function(prior, *data) returns the log evidence."""

    def answer(self, case: Case) -> dict[str, Array]:
        """Return the claimed log evidence."""
        return {"log evidence": _numeric("the log evidence", case.apply(self.function), case)}

    def right(self, case: Case) -> dict[str, Array]:
        """Return the closed form's log evidence."""
        return {"log evidence": np.asarray(case.prior.log_evidence(*case.data, **case.known))}


class PredictiveClaim(Claim):
    """function(prior, *data) returns each row's log density, or function(prior) a frozen distribution."""

    def answer(self, case: Case) -> dict[str, Array]:
        """Return the claimed log predictive of each row."""
        *design, observed = case.data
        if _takes_observations(self.function, case):
            result = case.apply(self.function)
        else:
            law = Case(case.prior, tuple(design), case.known).apply(self.function)
            result = log_density_of(law, observed)
        return {"log predictive": np.atleast_1d(_numeric("the log predictive", result, case))}

    def right(self, case: Case) -> dict[str, Array]:
        """Return the closed form's log predictive of each row."""
        return {"log predictive": case.prior.log_predictive(*case.data, **case.known)}


class PosteriorPredictiveClaim(Claim):
    """function(prior, *data) returns the frozen distribution of a new row after the data."""

    def answer(self, case: Case) -> dict[str, Array]:
        """Return the claimed log density of each row, were it seen again."""
        result = log_density_of(case.apply(self.function), case.data[-1])
        return {"log predictive": np.atleast_1d(_numeric("the log predictive", result, case))}

    def right(self, case: Case) -> dict[str, Array]:
        """Return the closed form's."""
        return {"log predictive": case.posterior().log_predictive(*case.data, **case.known)}


def claim_of(role: str, function: Callable[..., Any], case: Case) -> Claim:
    """Return the kind of claim that a function makes, going by what it returns for this case."""
    returns_law = False
    with suppress(Exception), np.errstate(all="ignore"):  # It will be raised again, as a finding.
        returns_law = is_law(case.apply(function))
    if role == "update":
        return LawClaim(function) if returns_law and len(case.prior.unknowns) == 1 else UpdateClaim(function)
    if role == "predictive":
        after_data = returns_law and _takes_observations(function, case)
        return PosteriorPredictiveClaim(function) if after_data else PredictiveClaim(function)
    return EvidenceClaim(function)


def _takes_observations(function: Callable[..., Any], case: Case) -> bool:
    arguments = inspect.signature(function).parameters
    if any(argument.kind is argument.VAR_POSITIONAL for argument in arguments.values()):
        return True
    required = [a for a in arguments.values() if a.default is a.empty and a.kind is not a.VAR_KEYWORD]
    # A required parameter under another name may stand for known data, as n does for trials.
    renamed = (case.known.keys() - arguments.keys()) if len(required) == len(arguments) else set()
    return len({a.name for a in required} - case.known.keys()) - len(renamed) > len(case.data)


def _arrays(model: Record) -> dict[str, Array]:
    return {name: slips.numbers(value) for name, value in model.hyperparameters.items()}


def _numeric(name: str, value: Any, case: Case) -> Array:
    if isinstance(value, Mapping):
        value = [value.get(label, np.nan) for label in case.prior.labels.get("category", value)]
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} is {value!r:.60}, which is not numeric")
    return array.astype(float)


def _described(error: Exception) -> str:
    """Return an exception's type and message, with the line of the user's function that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = next(
        (frame for frame in frames if "bayeszoo/checks" not in frame.filename.replace("\\", "/")), None
    )
    place = f" in {own.name}, line {own.lineno}" if own else ""
    return f"{type(error).__name__}{place}: {error}"
