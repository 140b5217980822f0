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
    beta_negative_binomial as beta_negative_binomial,
    categorical as categorical,
    gamma_poisson as gamma_poisson,
)
from .from_curves import circular as circular, tabulated as tabulated
from .from_masses import counted as counted
from .joint import Joint as Joint
from .matrix_elements import (
    inverse_wishart_element as inverse_wishart_element,
    wishart_element as wishart_element,
)
from .positive import (
    beta_prime as beta_prime,
    burr as burr,
    log_lomax as log_lomax,
    log_student_t as log_student_t,
    lomax as lomax,
    pareto as pareto,
    pareto_uniform as pareto_uniform,
)
