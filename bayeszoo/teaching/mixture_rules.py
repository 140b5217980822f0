"""A mixture's update: its component's rule, once for each component."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.core.statistics import stack
from bayeszoo.analytic.latent.mixture.model import Mixture
from bayeszoo.catalogue import entry_of
from bayeszoo.teaching.sections import (
    Explanation,
    Line,
    Section,
    model_lines,
    prior_section,
    rule_section,
    worked_sections,
)
from bayeszoo.teaching.standard_rules import RULES

MIXING = ("w ~ Dirichlet(weights)", "z ~ Categorical(w)")
UPDATE = "weights′ = weights + counts"
PREDICTIVE = "p(x) = Σ weights[k]·p[k](x)/Σ weights"


def explain_mixture(
    title: str, mix: Mixture, data: tuple[Any, ...], known: Mapping[str, Any], *, with_values: bool
) -> Explanation:
    """Explain a mixture. Rows without `labels` are shared out as in its variational fit."""
    entry = entry_of(mix.components[0])
    rule = RULES[entry.name]
    sections = [
        Section(
            "Model", tuple(map(Line, MIXING)), "Each observation has a label z, which names its component."
        ),
        Section("Each component, independently", model_lines(entry)),
        Section(
            "Update of the weights, given the labels",
            (Line(UPDATE),),
            "Here counts has the number with each label.",
        ),
        rule_section("Update of each component, by its own observations", rule),
        Section(
            "Predictive of a new observation",
            (Line(PREDICTIVE), Line(rule.predictive)),
            "The second line is p[k], the predictive of component k. Where the labels are unknown, the "
            "posterior and the predictive are averages over all ways to assign them.",
        ),
    ]
    posterior = None
    if with_values:
        sections.append(Section("Prior of the weights", (Line("weights", result=mix.weights),), inline=True))
        sections += [
            prior_section("Prior of each component" if mix._shared else f"Prior of component {ks[0]}", own)
            for own, ks in mix._alike
        ]
    if data or known:
        posterior, worked = _worked(mix, data, dict(known))
        sections += worked
    return Explanation(title, tuple(sections), posterior)


def _worked(mix: Mixture, data: tuple[Any, ...], known: dict[str, Any]) -> tuple[Mixture, Iterator[Section]]:
    labels, row = known.pop("labels", None), mix.components[0]
    rows = row._data(*data, **known)
    if labels is not None:
        statistic, remark = mix._by_label(data, labels, known, scored=False)[0], ""
    elif not row.weighted_rows:
        raise InputError(f"a mixture of {type(row).__name__} needs labels=: its rows cannot be shared out")
    else:
        shares = mix.variational(*data, **known).responsibilities.T * (
            1 if rows.weights is None else rows.weights
        )
        statistic = stack([row._pooled(replace(rows, weights=share), scored=False) for share in shares])
        remark = (
            "No labels were given, so each observation is shared among the components as in the "
            "variational fit. The result is that approximation, not the exact posterior."
        )
    updated = [
        own._finished(statistic[k], rows.labels) if statistic.count[k] > 0 else own
        for k, own in enumerate(mix.components)
    ]
    posterior = mix._with(components=tuple(updated), weights=mix.weights + statistic.count)

    def sections() -> Iterator[Section]:
        line = Line(UPDATE, {"weights": mix.weights, "counts": statistic.count}, posterior.weights)
        yield Section("The weights with these numbers", (line,), remark)
        for k, own in enumerate(mix.components):
            if statistic.count[k] > 0:
                for section in worked_sections(RULES[entry_of(own).name], own, statistic[k], updated[k]):
                    yield replace(section, heading=f"Component {k}: {section.heading.lower()}")

    return posterior._labelled(rows.labels), sections()
