"""Guesses at the slip behind a wrong formula.

Each guess is a way to turn the right answer into a wrong one. It is offered only if it reproduces the
user's numbers on every input tried.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.types import Array
from bayeszoo.checks.formula.cases import Case

type Guess = tuple[str, Callable[[Case], Any]]
type Answer = tuple[Case, Array]


def numbers(value: Any) -> Array:
    """Return a hyperparameter as an array."""
    return np.asarray([*value.values()] if isinstance(value, Mapping) else value, dtype=float)


def agree(got: Array, want: Any, rtol: float = 1e-7) -> bool:
    """Say whether two answers are the same but for rounding."""
    return got.shape == np.shape(want) and bool(np.abs(got - want).max() <= rtol * np.abs(want).max() + 1e-12)


def likely_slip(guesses: Iterator[Guess], answers: Sequence[Answer]) -> str | None:
    """Return the first guess that explains all the answers."""
    with np.errstate(all="ignore"):
        for sentence, wrong_answer in guesses:
            # A guess that cannot be applied to this model explains nothing.
            with suppress(InputError, np.linalg.LinAlgError):
                if all(agree(got, wrong_answer(case), 1e-6) for case, got in answers):
                    return sentence
    return None


def _inverse(value: Array) -> Array:
    return np.linalg.inv(value) if value.ndim == 2 else 1 / value


def _same(value: Array) -> Array:
    return value


def _before(name: str, case: Case) -> Array:
    return numbers(getattr(case.prior, name))


def _after(name: str, case: Case) -> Array:
    return numbers(getattr(case.posterior(), name))


def _confusions(
    name: str, case: Case
) -> list[tuple[str, Callable[[Array], Array], Callable[[Array], Array]]]:
    """Return what an argument may be mistaken for, with the conversion each way."""
    if _before(name, case).ndim == 2 and name != "loc":
        return [("a matrix taken for its inverse (covariance for precision)", _inverse, _inverse)]
    if name == "sigma" or (name == "scale" and "sigma" in case.prior.constants):
        return [
            ("variance for standard deviation", np.square, np.sqrt),
            ("standard deviation for variance", np.sqrt, np.square),
            ("variance for precision", _inverse, _inverse),
            ("precision for standard deviation", lambda sd: sd**-2.0, lambda precision: precision**-0.5),
        ]
    return [
        ("rate for scale" if name in ("rate", "scale") else "a value for its reciprocal", _inverse, _inverse)
    ]


def update_guesses(name: str, first: Answer) -> Iterator[Guess]:
    """Yield guesses for a wrong value of one hyperparameter, the plainest first."""
    case, got = first
    before, after = partial(_before, name), partial(_after, name)
    yield f"{name} was never updated", before
    yield from _of_increment(name, _same)
    if "inverse_scale" in dir(case.prior) or name == "cov":
        yield from _of_increment(name, _inverse)
        yield (
            f"the data's term was added to {name}, but belongs to its inverse (variance for precision)",
            lambda c: before(c) + _inverse(after(c)) - _inverse(before(c)),
        )
    yield from _of_prior_mean(name, case)
    yield from _of_parameterisation(name, case)
    for other in case.prior.hyperparameter_names:
        if other != name and _before(other, case).shape == got.shape:
            yield (
                f"the terms added to {name} and to {other} are swapped",
                partial(lambda o, c: before(c) + _after(o, c) - _before(o, c), other),
            )
    for keyword in case.known.keys() - {"trials", "draws"}:
        yield f"{keyword} is ignored", lambda c: after(replace(c, known={}))
    if got.ndim == 2:
        yield "a matrix is transposed", lambda c: after(c).T
        yield (
            "the off-diagonal terms of the data are missing",
            lambda c: before(c) + (after(c) - before(c)) * np.eye(*got.shape),
        )
    yield from _of_constants(name, after, first)


def _of_increment(name: str, space: Callable[[Array], Array]) -> Iterator[Guess]:
    """Guess at the term that the data add to a hyperparameter, or to its inverse."""

    def scaled(factor: Callable[[int], float], keep_prior: bool, case: Case) -> Array:
        start = space(_before(name, case))
        return space(keep_prior * start + factor(case.size) * (space(_after(name, case)) - start))

    twice = "n for n/2" if name == "shape" else "a missing factor of 1/2"
    factors: dict[str, Callable[[int], float]] = {
        f"{twice}: the term added to {name} is twice what it should be": lambda n: 2,
        f"n/2 for n, or a stray 1/2: the term added to {name} is half what it should be": lambda n: 0.5,
        f"a wrong sign: the data's term is subtracted from {name}": lambda n: -1,
        f"a mean for a sum: the term added to {name} lacks a factor of n": lambda n: 1 / n,
        f"a sum for a mean: the term added to {name} is n times too large": lambda n: n,
    }
    for sentence, factor in factors.items():
        yield sentence, partial(scaled, factor, True)
    yield f"the prior's own {name} is left out", partial(scaled, lambda n: 1, False)


def _of_prior_mean(name: str, first: Case) -> Iterator[Guess]:
    arguments = first.prior.hyperparameters | first.prior.constants
    if "kappa" in arguments and name != "kappa":
        term = "the prior's weight kappa" if name == "loc" else "the term in (sample mean - prior mean)²"
        yield (
            f"a missing prior-mean term: {name} lacks {term}",
            lambda c: _after(name, c.changed(kappa=1e-30)),
        )
        yield (
            "kappa·n/(kappa + n) was replaced by n in the prior-mean term",
            lambda c: _after(name, c.changed(kappa=1e30)),
        )
    for centre in arguments.keys() & {"loc", "mu"}:
        yield (
            f"a missing prior-mean term: {name} is right only where {centre} is 0",
            partial(lambda n, c: _after(name, c.changed(**{n: 0 * _before(n, c)})), centre),
        )
    if "cov" in arguments and name == "scale":
        yield "a missing prior-mean term: scale lacks (loc' - loc)' cov⁻¹ (loc' - loc)", _without_shift


def _without_shift(case: Case) -> Array:
    shift = _after("loc", case) - _before("loc", case)
    term = shift.T @ _inverse(_before("cov", case)) @ shift
    return np.asarray(_after("scale", case) - (term if shift.ndim == 2 else term / 2))


def _of_parameterisation(name: str, first: Case) -> Iterator[Guess]:
    def misread(
        argument: str, read: Callable[[Array], Array], written: Callable[[Array], Array], case: Case
    ) -> Array:
        return written(_after(name, case.changed(**{argument: read(_before(argument, case))})))

    for argument in (name, *first.prior.hyperparameter_names, *first.prior.constant_names):
        for confusion, forth, back in _confusions(argument, first):
            if argument == name:
                yield f"{confusion} in the result for {name}", partial(misread, name, _same, forth)
                yield (
                    f"{confusion}: {name} is in the other form throughout",
                    partial(misread, name, back, forth),
                )
            yield f"{confusion} where {argument} is read", partial(misread, argument, back, _same)


def _of_constants(name: str, right: Callable[[Case], Any], first: Answer) -> Iterator[Guess]:
    """Guess at an error that is the same on every input, or the same for every observation."""
    case, got = first
    if got.shape == np.shape(right(case)):
        offset, factor = float(np.mean(got - right(case))), float(np.mean(got / right(case)))
        each = offset / case.size
        yield f"{name} is off by the constant {offset:+.6g}", lambda c: right(c) + offset
        yield f"{name} is off by {each:+.6g} for each observation", lambda c: right(c) + each * c.size
        yield f"{name} is always {factor:.6g} times the right value", lambda c: right(c) * factor


def density_guesses(name: str, right: Callable[[Case], Any], first: Answer) -> Iterator[Guess]:
    """Yield guesses for a wrong log evidence or log predictive."""
    case = first[0]
    yield "it is a density, where its logarithm was expected", lambda c: np.exp(right(c))
    yield "its sign is reversed", lambda c: -right(c)
    yield (
        "a dropped constant: each observation's factor of (2π)^(-1/2)",
        lambda c: right(c) + np.log(2 * np.pi) / 2 * c.data[-1].size / np.size(right(c)),
    )
    if case.known.keys() - {"trials", "draws"}:
        yield f"{', '.join(case.known)} is ignored", lambda c: right(replace(c, known={}))
    for argument in (*case.prior.hyperparameter_names, *case.prior.constant_names):
        for confusion, _, back in _confusions(argument, case):
            yield (
                f"{confusion} where {argument} is read",
                partial(lambda a, read, c: right(c.changed(**{a: read(_before(a, c))})), argument, back),
            )
    yield from _of_constants(name, right, first)
