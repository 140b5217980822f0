"""Draws as an ArviZ DataTree, with a PyMC model's dimensions and labels."""

from collections.abc import Mapping
from typing import Any

from bayeszoo.analytic.core.types import Values


def data_tree(model: Any, groups: Mapping[str, Values]) -> Any:
    """Return the groups, whose arrays go by chain and draw, together with the model's observed data."""
    import arviz_base
    from pymc.backends.arviz import coords_and_dims_for_inferencedata

    from bayeszoo.checks.engine.graph import Graph

    coords, dims = coords_and_dims_for_inferencedata(model)
    data = Graph([], [model.rvs_to_values[rv] for rv in model.observed_RVs])()
    observed = {rv.name: values for rv, values in zip(model.observed_RVs, data, strict=True)}
    filled = {name: dict(group) for name, group in {**groups, "observed_data": observed}.items() if group}
    # A log likelihood has one value for each row, however many columns the row has.
    pointwise = filled.pop("log_likelihood", None)
    tree = arviz_base.from_dict(filled, coords=coords, dims=dims)
    if pointwise:
        by_row = {name: dims[name][:1] for name in pointwise}
        tree["log_likelihood"] = arviz_base.dict_to_dataset(pointwise, coords=coords, dims=by_row)
    return tree
