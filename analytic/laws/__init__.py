"""Marginal and predictive distributions: SciPy's, mended where they drift, and those that SciPy lacks.

They load on first use, and the commonest do without `scipy.stats`, because importing it takes far
longer than an update.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
