"""The rules of the rest of the standard table, and all the rules by command-line name."""

from bayeszoo.teaching.rules import COUNT, TEXTBOOK, Rule, outcomes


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
}

RULES = {**TEXTBOOK, **STANDARD}
