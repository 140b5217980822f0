"""A base for continuous SciPy distributions that reach the ends of float64's range."""

from typing import Any

import numpy as np
from scipy import stats

from bayeszoo.analytic.core.types import Real

_quiet = np.errstate(over="ignore", divide="ignore")


class Scaled(stats.rv_continuous):  # type: ignore[misc]
    """Under a vague prior, a quantile or draw past the largest float is infinite, without a warning."""

    cdf, sf, logcdf, logsf, pdf, logpdf, ppf, isf, rvs = (
        _quiet(getattr(stats.rv_continuous, name))
        for name in ("cdf", "sf", "logcdf", "logsf", "pdf", "logpdf", "ppf", "isf", "rvs")
    )

    def std(self, *arguments: Any, **placement: Any) -> Real:
        """Return the standard deviation, without squaring the scale."""
        shapes, _, scale = self._parse_args(*arguments, **placement)
        return scale * super().std(*shapes)
