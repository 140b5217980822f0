"""The contract of a conjugate model, and all that follows from it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from bayeszoo.analytic.core import streams
from bayeszoo.analytic.core.data import Data, as_row, is_flat, per_row
from bayeszoo.analytic.core.distribution import Distribution
from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.numbers import Names, require
from bayeszoo.analytic.core.pools import Each, Grouped, Pool, Together
from bayeszoo.analytic.core.record import call_checked
from bayeszoo.analytic.core.statistics import Statistic, stack
from bayeszoo.analytic.core.types import Array, Law, Real, Values


class Conjugate[S: Statistic](Distribution, ABC):
    """A prior or posterior that stays in its family when it meets data.

    A row of the catalogue supplies the abstract methods below. All of them broadcast over batch axes of
    the model, the statistic and the values, whose last axis meets the rows of the data.
    """

    # Which of the data's arrays is the observation; the others, such as trials, are given.
    observed: ClassVar[str] = "x"
    # Whether rows are independent given the unknowns, and whether a row can count a fraction of a time.
    independent_rows: ClassVar[bool] = True
    weighted_rows: ClassVar[bool] = True

    @abstractmethod
    def _read(self, *data: Any, **known: Any) -> Data:
        """Validate the data. Its signature is the one that `update` and its relatives accept."""

    @abstractmethod
    def _statistic(self, data: Data, pool: Pool) -> S:
        """Pool the rows."""

    @abstractmethod
    def _update(self, s: S) -> Self:
        """Apply the update rule."""

    @abstractmethod
    def _log_evidence(self, s: S) -> Real:
        """Return the log evidence, less the statistic's `log_base`."""

    @abstractmethod
    def _log_predictive(self, data: Data) -> Real:
        """Return the log predictive density of each row, taken alone."""

    @abstractmethod
    def _log_likelihood(self, data: Data, values: Values) -> Real:
        """Return the log density of each row, given the unknowns."""

    @abstractmethod
    def _simulate(self, data: Data, values: Values, rng: "np.random.Generator") -> dict[str, Array]:
        """Draw each row anew, given the unknowns; return the arrays that change."""

    @abstractmethod
    def _mle(self, s: S) -> dict[str, Real]:
        """Return the maximum-likelihood values of the unknowns, not finite where there are none."""

    @abstractmethod
    def predictive(self, *arguments: Any, **known: Any) -> Law:
        """Return the distribution of one new observation, which acts like a frozen SciPy distribution."""

    def _expected_log_likelihood(self, data: Data) -> Real:
        """Return each row's log likelihood averaged over this distribution, for mean-field inference."""
        raise InputError(f"{type(self).__name__} has no closed form for its expected log likelihood")

    def _summarised(self, *arguments: Any, **summaries: Any) -> S:
        """Return the statistic of data that are known only by published summaries."""
        raise InputError(f"{type(self).__name__} needs its data, {self.observed}")

    def _summary_labels(self, summaries: Mapping[str, Any]) -> Mapping[str, Names]:
        """Return the names that came with valid summaries."""
        return {}

    @classmethod
    def _noninformative(cls, *arguments: Any, **constants: Any) -> Self:
        """Return the flat prior if the first argument is true, and else the reference prior."""
        raise InputError(f"{cls.__name__} has no noninformative prior; give its hyperparameters")

    @classmethod
    def flat(cls, **constants: Any) -> Self:
        """Return the prior whose density over the unknowns is constant. It is usually improper.

        Pass the model's constants, and `n_features`, `n_outputs` or `n_categories` where a size is needed.
        """
        return call_checked(f"{cls.__name__}.flat", partial(cls._noninformative, True), **constants)

    @classmethod
    def reference(cls, **constants: Any) -> Self:
        """Return Jeffreys' prior for one unknown, or 1/variance for location and scale. See `flat`.

        >>> import bayeszoo as bz
        >>> bz.NormalGamma.reference().update([1, 2, 6])
        NormalGamma(loc=3, kappa=3, shape=1, rate=7)
        """
        return call_checked(f"{cls.__name__}.reference", partial(cls._noninformative, False), **constants)

    def update(self, *data: Any, **known: Any) -> Self:
        """Return the posterior, p(θ | data) ∝ p(data | θ) p(θ). This model is left as it is.

        The data may be lists, arrays, or dataframe columns and frames; an iterator of such chunks; or
        summaries by keyword, where the model says so. `weights=` counts each row that many times.

        >>> import bayeszoo as bz
        >>> bz.BetaBernoulli(a=2, b=2).update([1, 1, 0, 1])
        BetaBernoulli(a=5, b=3)
        """
        statistic, labels = self._gather(data, known, scored=False)
        return self if statistic is None else self._finished(statistic, labels)

    def log_evidence(self, *data: Any, **known: Any) -> float:
        """Return log p(data) = log ∫ p(data | θ) p(θ) dθ, with every constant. Arguments are as for `update`.

        >>> import bayeszoo as bz
        >>> round(bz.BetaBernoulli(a=1, b=1).log_evidence([1, 0]), 6)  # log(1/6)
        -1.791759
        """
        self._require_proper("evidence")
        statistic, _ = self._gather(data, known, scored=True)
        if statistic is None:
            return 0.0
        with np.errstate(over="ignore", invalid="ignore"):
            evidence = float(self._evidence(statistic))
        if np.isnan(evidence):
            raise InputError(_OVERFLOW)
        return evidence

    def log_predictive(self, *data: Any, **known: Any) -> Array:
        """Return log p(row) for each new row taken alone, with the unknowns integrated out."""
        self._require_proper("predictive")
        rows = self._unweighted("log_predictive", data, known)
        return np.concatenate([self._log_predictive(block) for block in rows.blocks()])

    def log_likelihood(self, values: Values, /, *data: Any, **known: Any) -> Array:
        """Return log p(row | values), with the rows along a last axis after any axes of the values."""
        checked = self._checked_values(values)
        self._family().require_meaningful(checked)
        spread = {name: np.expand_dims(v, -1 - len(self.unknowns[name])) for name, v in checked.items()}
        rows = self._unweighted("log_likelihood", data, known)
        with np.errstate(all="ignore"):
            scores = self._log_likelihood(rows, spread)
        # At an edge such as a variance of 0, infinities meet, and the one that rules out the row is larger.
        return np.where(np.isnan(scores), -np.inf, scores)

    def mle(self, *data: Any, **known: Any) -> dict[str, Real]:
        """Return the maximum-likelihood estimate, in which the hyperparameters play no part.

        >>> import bayeszoo as bz
        >>> bz.BetaBernoulli(a=2, b=2).mle([1, 1, 0, 1])
        {'p': 0.75}
        """
        statistic, _ = self._gather(data, known, scored=False)
        if statistic is None:
            raise InputError("there is no maximum-likelihood estimate without data")
        with np.errstate(all="ignore"):
            estimate = self._mle(statistic)
        return self._plain(estimate, "these data are too few or too alike for a maximum-likelihood estimate")

    def _data(self, *data: Any, weights: Any = None, **known: Any) -> Data:
        """Validate the arguments of `update`, row weights included."""
        rows = call_checked(type(self).__name__, self._read, *data, **known)
        if weights is None:
            return rows
        if not self.weighted_rows:
            raise InputError(f"the rows of {type(self).__name__} cannot be weighted")
        weights = per_row("weights", weights, len(rows))
        require("weights", weights >= 0, weights, "a number, 0 or more")
        return replace(rows, weights=weights)

    def _unweighted(self, method: str, data: tuple[Any, ...], known: Mapping[str, Any]) -> Data:
        if known.get("weights") is not None:
            raise InputError(f"{method} gives one value for each row and takes no weights")
        width = self._sizes().get("feature", 1)
        if width > 1 and is_flat(data[0] if data else known.get("X", known.get("x")), width):
            # `update` refuses a flat list, which may be a column; a single score cannot pass for many.
            data = tuple(map(as_row, data))
            known = {name: as_row(v) if name in ("x", "X", "y") else v for name, v in known.items()}
        return self._data(*data, **known)

    def _pooled(self, data: Data, *, scored: bool = True) -> S:
        """Return the statistic of all the rows."""
        with np.errstate(over="ignore", invalid="ignore"):
            parts = [self._statistic(b, Together(len(b), b.weights, scored)) for b in data.blocks()]
            return parts[0] if len(parts) == 1 else stack(parts).total_of_batch()

    def _each(self, data: Data, *, scored: bool = True) -> S:
        """Return a batch with the statistic of each row."""
        return self._statistic(data, Each(len(data), data.weights, scored))

    def _grouped(self, data: Data, codes: Array, groups: int, *, scored: bool = True) -> S:
        """Return a batch with the statistic of each group; `codes` gives each row's, from 0."""
        return self._statistic(data, Grouped(len(data), data.weights, scored, codes, groups))

    def _gather(
        self, data: tuple[Any, ...], known: Mapping[str, Any], *, scored: bool
    ) -> tuple[S | None, Mapping[str, Names]]:
        """Return the statistic and labels of whatever `update` accepts; the statistic is None for no data."""
        total: S | None = None
        if streams.is_stream(data, known):
            total, labels = streams.reduce_stream(self, data, known, scored=scored)
        elif not data and self.observed not in known:
            total = call_checked(f"{type(self).__name__} summary", self._summarised, **known)
            labels = self._summary_labels(known)
        else:
            rows = self._data(*data, **known)
            total, labels = self._pooled(rows, scored=scored), rows.labels
        return (total if total is not None and total.count > 0 else None), labels

    def _posterior(self, statistic: S) -> Self:
        """Return the posterior, or a batch of them, with no further checks."""
        posterior = self._update(statistic)
        batch = np.broadcast_shapes(self._batch, np.shape(statistic.count))
        vars(posterior).update(_batch=batch, _known_proper=self.is_proper)
        return posterior

    def _finished(self, statistic: S, labels: Mapping[str, Names]) -> Self:
        """Return the posterior as a user gets it: finite, labelled and read-only."""
        if all(np.isfinite(field).all() for name, field in vars(statistic).items() if name != "log_base"):
            with np.errstate(over="ignore", invalid="ignore"):
                posterior = self._posterior(statistic)
            if all(np.isfinite(vars(posterior)[name]).all() for name in self._state_names()):
                return posterior._with(_labels={**self._labels, **labels})._settle()
        raise InputError(_OVERFLOW)

    def _evidence(self, statistic: S) -> Real:
        """Return the log evidence of a scored statistic, or of a batch of them."""
        return statistic.log_base + self._log_evidence(statistic)


_OVERFLOW = "the data are too large in magnitude for float64 arithmetic; rescale them"
