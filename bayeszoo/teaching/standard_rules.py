"""The rules of the rest of the standard table, and all the rules by command-line name."""

import numpy as np

from bayeszoo.teaching.rules import COUNT, TEXTBOOK, Rule, outcomes

_COUNT, _SUM_LOG = "count′ = count + n", "sum_log′ = sum_log + Σ log(x)"
_COSINES, _SINES = "kappa·cos(loc) + concentration·Σ cos(x)", "kappa·sin(loc) + concentration·Σ sin(x)"


def _waiting(events: str, exposure: str, predictive: str, rate: str = "rate") -> Rule:
    """Return the rule of a gamma prior, whose shape counts events and whose rate adds up their exposure."""
    updates = (f"shape′ = shape + {events}", f"{rate}′ = {rate} + {exposure}")
    return Rule(updates, predictive, {**COUNT, exposure: lambda s, _: s.exposure})


STANDARD = {
    "gamma-poisson": Rule(
        ("shape′ = shape + Σ x", "rate′ = rate + Σ exposure"),
        "x ~ NegativeBinomial(shape, rate/(rate + exposure))",
        {"Σ x": lambda s, _: s.events, "Σ exposure": lambda s, _: s.exposure},
    ),
    "gamma-exponential": Rule(
        ("shape′ = shape + Σ (1 - censored)", "rate′ = rate + Σ x"),
        "p(x) = shape·rate^shape/(rate + x)^(shape + 1)",
        {"Σ (1 - censored)": lambda s, _: s.events, "Σ x": lambda s, _: s.exposure},
    ),
    "beta-geometric": Rule(
        ("a′ = a + n", "b′ = b + Σ (x - 1)"),
        "p(x) = B(a + 1, b + x - 1)/B(a, b)",
        outcomes("n", "Σ (x - 1)"),
    ),
    "beta-negative-binomial": Rule(
        ("a′ = a + n·successes", "b′ = b + Σ x"),
        "p(x) = C(x + successes - 1, x)·B(a + successes, b + x)/B(a, b)",
        {**COUNT, "Σ x": lambda s, _: s.counts[1]},
    ),
    "hypergeometric": Rule(
        (
            "a′ = a + Σ x",
            "b′ = b + Σ (draws - x)",
            "population′ = population - Σ draws",
            "found′ = found + Σ x",
        ),
        "x ~ BetaBinomial(draws, a, b)",
        {**outcomes("Σ x", "Σ (draws - x)"), "Σ draws": lambda s, _: s.counts.sum()},
    ),
    "pareto-uniform": Rule(
        ("shape′ = shape + n", "scale′ = max(scale, max x)"),
        "p(x) = shape·scale^shape/((shape + 1)·max(x, scale)^(shape + 1))",
        {**COUNT, "max x": lambda s, _: s.maximum},
    ),
    "gamma-pareto": _waiting(
        "n", "Σ log(x/minimum)", "p(x) = shape·rate^shape/(x·(rate + log(x/minimum))^(shape + 1))"
    ),
    "gamma-rate": _waiting(
        "n·known_shape",
        "Σ x",
        "p(x) = x^(known_shape - 1)·rate^shape/(B(known_shape, shape)·(rate + x)^(shape + known_shape))",
    ),
    "inverse-gamma-scale": _waiting(
        "n·known_shape",
        "Σ (1/x)",
        "p(x) = x^(shape - 1)·rate^shape/(B(known_shape, shape)·(1 + rate·x)^(shape + known_shape))",
    ),
    "weibull-scale": _waiting(
        "n",
        "Σ x^known_shape",
        "p(x) = known_shape·x^(known_shape - 1)·shape·scale^shape/(scale + x^known_shape)^(shape + 1)",
        rate="scale",
    ),
    "log-normal": Rule(
        (
            "kappa′ = kappa + n",
            "loc′ = (kappa·loc + n·m)/kappa′",
            "shape′ = shape + n/2",
            "rate′ = rate + Σ (log(x) - m)²/2 + kappa·n·(m - loc)²/(2·kappa′)",
        ),
        "log(x) ~ t(2·shape, loc, rate·(kappa + 1)/(shape·kappa))",
        {**COUNT, "m": lambda s, _: s.mean, "Σ (log(x) - m)²": lambda s, _: s.scatter},
    ),
    "von-mises-mean": Rule(
        (f"kappa′ = √(({_COSINES})² + ({_SINES})²)", f"loc′ = atan2({_SINES}, {_COSINES})"),
        "p(x) = I₀(√(kappa² + concentration² + 2·kappa·concentration·cos(x - loc)))"
        "/(2·π·I₀(kappa)·I₀(concentration))",
        {"Σ cos(x)": lambda s, _: s.x, "Σ sin(x)": lambda s, _: s.y},
    ),
    "gamma-shape": Rule(
        (_COUNT, _SUM_LOG),
        "p(x) = exp(-rate·x)·Z(count + 1, sum_log + log(x))/(x·Z(count, sum_log))",
        {**COUNT, "Σ log(x)": lambda s, _: s.total},
        "Z(count, sum_log) = ∫ (rate^shape/Γ(shape))^count·exp(shape·sum_log) d(shape)",
    ),
    "gamma-shape-rate": Rule(
        (_COUNT, "total′ = total + Σ x", _SUM_LOG),
        "p(x) = Z(count + 1, total + x, sum_log + log(x))/(x·Z(count, total, sum_log))",
        {
            **COUNT,
            "Σ x": lambda s, _: s.count * s.mean,
            "Σ log(x)": lambda s, _: s.count * np.log(s.mean) - s.gap,
        },
        "Z(count, total, sum_log) = ∫∫ (rate^shape/Γ(shape))^count·exp(shape·sum_log - rate·total)"
        " d(shape) d(rate)",
    ),
    "beta-shapes": Rule(
        (_COUNT, _SUM_LOG, "sum_log1m′ = sum_log1m + Σ log(1 - x)"),
        "p(x) = Z(count + 1, sum_log + log(x), sum_log1m + log(1 - x))"
        "/(x·(1 - x)·Z(count, sum_log, sum_log1m))",
        {**COUNT, "Σ log(x)": lambda s, _: s.total[0], "Σ log(1 - x)": lambda s, _: s.total[1]},
        "Z(count, sum_log, sum_log1m) = ∫∫ exp(a·sum_log + b·sum_log1m)·B(a, b)^(-count) d(a) d(b)",
    ),
    "von-mises-concentration": Rule(
        (_COUNT, "sum_cos′ = sum_cos + Σ cos(x - mu)"),
        "p(x) = Z(count + 1, sum_cos + cos(x - mu))/(2·π·Z(count, sum_cos))",
        {**COUNT, "Σ cos(x - mu)": lambda s, _: s.total[0]},
        "Z(count, sum_cos) = ∫ exp(concentration·sum_cos)·I₀(concentration)^(-count) d(concentration)",
    ),
}

RULES = {**TEXTBOOK, **STANDARD}
