"""`explain`: a model, its update rule, and the rule with the user's numbers put in."""

from typing import Any

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.catalogue import ENTRIES, entry_named, entry_of
from bayeszoo.teaching.mixture_rules import explain_mixture
from bayeszoo.teaching.sections import (
    Explanation,
    Line,
    Section,
    glossary,
    model_lines,
    prior_section,
    rule_section,
    values_of,
    worked_sections,
)
from bayeszoo.teaching.standard_rules import RULES


def explain(model: Any, *data: Any, **known: Any) -> Explanation:
    """Spell out a model, its update rule and its predictive; with data, put the numbers into the rule.

    `model` is a prior, a class or a command-line name. The data are as for `update`.

    >>> import bayeszoo as bz
    >>> print(bz.explain(bz.BetaBernoulli(a=2, b=2), [1, 1, 0, 1]))  # doctest: +ELLIPSIS
    beta-bernoulli (BetaBernoulli)
    ...
    The rule with these numbers
      a′ = 2 + 3 = 5
      b′ = 2 + 1 = 3
    ...
    """
    is_bare = isinstance(model, str | type)
    if is_bare and (data or known):
        raise InputError("putting numbers in takes a prior, such as BetaBernoulli(1, 1), not only its name")
    example = _example(model) if is_bare else model
    if isinstance(example, Mixture):
        name = model.lower() if isinstance(model, str) else "mixture"
        title = f"{name} (Mixture of {type(example.components[0]).__name__})"
        return explain_mixture(title, example, data, known, with_values=not is_bare)
    entry = entry_of(example)
    rule, title = RULES[entry.name], f"{entry.name} ({entry.model.__name__})"
    sections = [Section("Model", model_lines(entry)), rule_section("Update rule", rule)]
    posterior, values = None, {}
    if not is_bare:
        sections.append(prior_section("Prior", model))
        posterior, statistic = model, None
        if data or known:
            statistic, labels = model._gather(data, known, scored=False)
        if statistic is not None:
            posterior = model._finished(statistic, labels)
            sections += worked_sections(rule, model, statistic, posterior, weighted="weights" in known)
        values = values_of(posterior) if posterior.is_proper else {}
    lines = [Line(formula) for formula in (rule.predictive, rule.normaliser) if formula]
    if values and not rule.normaliser:
        lines.append(Line(rule.predictive, values))
    remark = " ".join(["It holds for the prior and the posterior alike.", glossary(rule.predictive)]).strip()
    sections.append(Section("Predictive of a new observation", tuple(lines), remark))
    return Explanation(title, tuple(sections), posterior if data or known else None)


def _example(model: str | type) -> Any:
    """Return the catalogue's prior for a name or class; a class may be named as in Python."""
    for entry in ENTRIES:
        if model in (entry.model, entry.model.__name__):
            return entry.prior
    return entry_named(model if isinstance(model, str) else model.__name__).prior
