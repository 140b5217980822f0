"""Bayesian models, each in closed form and in PyMC, checked against each other.

Names load on first use (`__init__.pyi` lists them), so an update never waits for PyMC.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
