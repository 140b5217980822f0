"""The three things that a formula may claim: a posterior, an evidence and a predictive."""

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
from bayeszoo.checks.formula import slips
from bayeszoo.checks.formula.cases import Case
from bayeszoo.checks.formula.report import Finding

# A right formula in plain float64 errs by far less than this on the generated inputs.
_SAME = 1e-9
_SLIP_CASES = 12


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

    def slip(self, finding: Finding, tried: list[Case]) -> str | None:
        """Return the slip that explains the finding and a spread of the other cases."""
        if finding.name is None:
            return None
        answers = [(finding.case, np.asarray(finding.got))]
        for case in tried[:: -max(len(tried) // _SLIP_CASES, 1)]:
            found = self.discrepancy(case)
            if found is None or found.problem is None:
                answers.append((case, self.answer(case)[finding.name]))
        return slips.likely_slip(self.guesses(finding.name, answers[0]), answers)


class UpdateClaim(Claim):
    """function(prior, *data) returns a model of the prior's class, or its hyperparameters by name."""

    def answer(self, case: Case) -> dict[str, Array]:
        """Return the claimed hyperparameters, which need not be valid ones."""
        values = self._values(case)
        for name in case.prior.hyperparameter_names:
            if name not in values:
                raise InputError(f"it has no {name}")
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

    def _values(self, case: Case) -> Mapping[str, Any]:
        result, names = case.apply(self.function), case.prior.hyperparameter_names
        if isinstance(result, Record) and result.hyperparameter_names == names:
            return result.hyperparameters
        if isinstance(result, Mapping):
            return result
        if isinstance(result, tuple) and len(result) == len(names):
            return dict(zip(names, result, strict=True))
        raise InputError(
            f"{result!r:.60} is not a {type(case.prior).__name__}, or a dict of {', '.join(names)}"
        )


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
        arguments = inspect.signature(self.function).parameters
        if len(arguments.keys() - case.known.keys()) > len(case.data) or any(
            argument.kind is argument.VAR_POSITIONAL for argument in arguments.values()
        ):
            result = case.apply(self.function)
        else:
            law = Case(case.prior, tuple(design), case.known).apply(self.function)
            result = (
                law.logpmf(observed) if hasattr(getattr(law, "dist", law), "logpmf") else law.logpdf(observed)
            )
        return {"log predictive": np.atleast_1d(_numeric("the log predictive", result, case))}

    def right(self, case: Case) -> dict[str, Array]:
        """Return the closed form's log predictive of each row."""
        return {"log predictive": case.prior.log_predictive(*case.data, **case.known)}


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
