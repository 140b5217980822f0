from .continuous import (
    beta as beta,
    gamma as gamma,
    inverse_gamma as inverse_gamma,
    normal as normal,
    student_t as student_t,
)
from .discrete import (
    Labelled as Labelled,
    bernoulli as bernoulli,
    beta_binomial as beta_binomial,
    categorical as categorical,
    gamma_poisson as gamma_poisson,
)
from .joint import Joint as Joint
from .matrix_elements import (
    inverse_wishart_element as inverse_wishart_element,
    wishart_element as wishart_element,
)
