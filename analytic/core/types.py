"""Type aliases shared by the closed forms."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
# A float for one model, an array for a batch of them. NumPy's types cannot express that broadcasting.
type Real = Any
# A frozen SciPy distribution, or an object with the same methods.
type Law = Any
# A value for each unknown, by name.
type Values = Mapping[str, Real]
type Seed = int | np.random.Generator | None
