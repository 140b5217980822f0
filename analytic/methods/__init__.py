"""Density estimation, classifiers, decisions, information, perceptrons and the KL expansion."""

import lazy_loader

# The root namespace looks these two up as attributes of this package.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["decisions", "information"])
