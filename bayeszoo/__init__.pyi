from .analytic.conjugate.binary import BetaBernoulli as BetaBernoulli, BetaBinomial as BetaBinomial
from .analytic.core.errors import ImproperError as ImproperError, InputError as InputError
