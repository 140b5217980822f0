from .analytic.core.errors import ImproperError as ImproperError, InputError as InputError
