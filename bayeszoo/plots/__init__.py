"""Pictures of priors, posteriors and fits, which choose their own range and resolution.

A single plot takes `ax=` and returns the axes; a plot of several panels takes `figure=` and returns it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
