"""Models as plain JSON values, and back again with validation. docs/saving.md describes the layout."""

import datetime
import inspect
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

import bayeszoo
from bayeszoo.analytic.conjugate.roots import FromRoot
from bayeszoo.analytic.core.errors import InputError, unknown_name
from bayeszoo.analytic.core.model import Conjugate
from bayeszoo.analytic.core.numbers import Names, as_numbers, require
from bayeszoo.analytic.core.types import Real
from bayeszoo.analytic.derived.batches import Model, flat_like, require_model
from bayeszoo.analytic.derived.grouping import Partition
from bayeszoo.analytic.derived.groups import Groups
from bayeszoo.analytic.derived.prior_mixture import PriorMixture
from bayeszoo.catalogue import ROWS, entry_of

type Json = Any

_CLASSES = {entry.model.__name__: entry.model for entry in ROWS}
_INFINITIES = {"Infinity": math.inf, "-Infinity": -math.inf}
# The labels that JSON lacks and that their text restores. A datetime is also a date, so it comes first.
_TEXT_LABELS: dict[str, tuple[type, Callable[[str], Hashable]]] = {
    "datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.fromisoformat),
    "decimal": (Decimal, Decimal),
    "uuid": (UUID, UUID),
    "float": (float, float),
}


def _label(label: Any) -> Json:
    if isinstance(label, np.number | np.bool_ | np.str_) and not isinstance(label, np.timedelta64):
        label = label.item()
    if label is None or type(label) in (str, int, bool) or (type(label) is float and math.isfinite(label)):
        return label
    if isinstance(label, tuple):
        return _labels(label)
    import pandas as pd

    if isinstance(label, pd.Timestamp | np.datetime64):
        return {"timestamp": pd.Timestamp(label).isoformat()}
    if isinstance(label, datetime.timedelta | np.timedelta64):
        return {"timedelta": pd.Timedelta(label).isoformat()}
    if isinstance(label, pd.Period):
        return {"period": [label.ordinal, label.freqstr]}
    if isinstance(label, pd.Interval):
        return {"interval": [_label(label.left), _label(label.right), label.closed]}
    for tag, (kind, _) in _TEXT_LABELS.items():
        if isinstance(label, kind):
            return {tag: str(label)}
    raise InputError(f"the label {label!r:.60} cannot be saved; expected text, a number, a date or a tuple")


def _labels(labels: Iterable[Hashable]) -> Json:
    return [_label(label) for label in labels]


def _read_label(value: Json) -> Any:
    if isinstance(value, list):
        return tuple(map(_read_label, value))
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag in _TEXT_LABELS:
        return _TEXT_LABELS[tag][1](content)
    import pandas as pd

    readers: dict[str, Callable[[Any], Hashable]] = {
        "timestamp": pd.Timestamp,
        "timedelta": pd.Timedelta,
        "period": lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
        "interval": lambda parts: pd.Interval(*parts),
    }
    if tag not in readers:
        raise unknown_name("kind of label", tag, [*_TEXT_LABELS, *readers])
    return readers[tag](_read_label(content))


def _read_labels(values: Json) -> Names:
    if not isinstance(values, list) or len(set(labels := tuple(map(_read_label, values)))) < len(labels):
        raise InputError(f"{values!r:.60} is not a list of distinct labels")
    return labels


def _numbers(values: Real) -> Json:
    """Return nested lists. Python writes the shortest digits that restore each float exactly."""
    array = np.asarray(values)
    if np.isinf(array).any():
        return np.where(np.isinf(array), np.where(array > 0, *_INFINITIES), array.astype(object)).tolist()
    return array.tolist()


def _read_numbers(name: str, values: Json) -> Real:
    if isinstance(values, str) and values in _INFINITIES:
        return _INFINITIES[values]
    if np.asarray(values).dtype == bool:
        raise InputError(f"{name} is {values!r:.60}; expected numbers")
    array = as_numbers(name, values).values
    return array if array.ndim else values


def _read_named(values: Json, names: Iterable[str]) -> dict[str, Real]:
    wanted = {name.lstrip("_"): name for name in names}
    for name in values.keys() - wanted.keys():
        raise unknown_name("value", name, wanted)
    return {name: _read_numbers(key, values[key]) for key, name in wanted.items()}


def _matrices(kind: type) -> dict[str, FromRoot]:
    return dict(inspect.getmembers(kind, lambda member: isinstance(member, FromRoot)))


def _row(model: Model) -> Json:
    kind, held = type(model), vars(model)
    if _CLASSES.get(kind.__name__) is not kind:
        raise InputError(f"{kind.__name__} is not a model of the catalogue, so a file could not restore it")
    # A matrix that a constructor was given differs in its last bits from the one that its root gives.
    given = {
        name: _numbers(held[name])
        for name, matrix in _matrices(kind).items()
        if name in held and not np.array_equal(held[name], matrix.derive(held[matrix.root]))
    }
    return {
        "model": kind.__name__,
        "state": {name.lstrip("_"): _numbers(held[name]) for name in kind._state_names()},
        "constants": {name: _numbers(value) for name, value in model.constants.items()},
        "labels": {dim: _labels(names) for dim, names in model.labels.items()},
        "from_proper_prior": bool(model._known_proper),
        **({"given": given} if given else {}),
    }


def _validated_likeness(model: Model) -> Model:
    """Return a model of the same sizes from a public constructor, which validates as it does for a user."""
    kind, identities = type(model), {}
    for name in {matrix.root for matrix in _matrices(kind).values()}:
        root = vars(model)[name]
        pivots = np.diagonal(root)
        if (
            root.shape != (len(root),) * 2
            or np.tril(root, -1).any()
            or (model._known_proper and not pivots.all())
        ):
            raise InputError(f"{name.lstrip('_')} is not the triangular root of a matrix")
        # An ill-conditioned root is valid even where its matrix, once rounded, is not positive definite.
        identities[name] = np.eye(len(root))
    plain = model._with(**identities, _labels={})
    if model._known_proper and not plain._family().proper():
        raise InputError(f"its values are not those of a proper {kind.__name__}")
    # Sums of pseudo-observations may round to a constructor's bound, and their state holds what was lost.
    if model.is_proper and "count" not in kind.hyperparameter_names:
        return kind(**plain.hyperparameters, **plain.constants)
    return flat_like(model)


def _read_row(content: Json) -> Model:
    if content["model"] not in _CLASSES:
        raise unknown_name("model", content["model"], _CLASSES)
    kind = _CLASSES[content["model"]]
    values = _read_named(content["state"], kind._state_names())
    values |= _read_named(content["constants"], kind.constant_names)
    labels = {dim: _read_labels(names) for dim, names in content["labels"].items()}
    model: Model = kind._unchecked(labels, **values)._with(_known_proper=content["from_proper_prior"] is True)
    with np.errstate(all="ignore"):
        likeness = _validated_likeness(model)
    for name, value in values.items():
        expected = vars(likeness)[name]
        if np.shape(value) != np.shape(expected):
            raise InputError(f"{name.lstrip('_')} has shape {np.shape(value)}; expected {np.shape(expected)}")
        require(name, np.isfinite(value) | (value == expected), value, "a finite number")
        require(name, value == vars(model)[name], value, "a value that the model can hold")
    sizes = {"column": 1, **likeness._sizes()}
    for dim, names in labels.items():
        if len(names) != sizes.get(dim):
            raise InputError(f"there are {len(names)} labels for {dim!r}; expected {sizes.get(dim, 0)}")
    for name, cells in content.get("given", {}).items():
        matrix, derived = _read_numbers(name, cells), _matrices(kind)[name]
        if np.shape(matrix) != vars(model)[derived.root].shape:
            raise InputError(f"{name} has shape {np.shape(matrix)}; expected that of its root")
        vars(model)[name] = matrix
    return model._settle()


def _groups(groups: Groups) -> Json:
    fields = vars(groups._statistic()) if groups else {}
    return {
        "model": "Groups",
        "prior": _row(groups.prior),
        "by": _labels(groups.by),
        "groups": _labels(groups),
        "statistics": {name: _numbers(field) for name, field in fields.items() if name != "log_base"},
    }


def _read_groups(content: Json) -> Groups:
    prior, labels = _read_row(content["prior"]), _read_labels(content["groups"])
    if not labels:
        return Groups(prior)
    entry = entry_of(prior)
    example = entry.prior._pooled(entry.prior._data(*entry.data, **entry.known), scored=False)
    fields = _read_named(content["statistics"], [name for name in vars(example) if name != "log_base"])
    for name, field in fields.items():
        if np.shape(field)[:1] != (len(labels),):
            raise InputError(f"{name} has shape {np.shape(field)}; expected one entry for each group")
    require("count", fields["count"] >= 0, fields["count"], "a number, 0 or more")
    statistic = type(example)(log_base=np.full(len(labels), np.nan), **fields)
    groups = Groups._of(prior, Partition(labels, statistic, _read_labels(content["by"]), prior.labels))
    if prior.is_proper:
        with np.errstate(all="ignore"):
            conditions = groups._batch()._family().requirements()
            # Rank is judged with a tolerance, which a valid but ill-conditioned posterior may miss.
            if not _matrices(type(prior)) and not all(np.all(holds) for holds, _ in conditions):
                raise InputError("its statistics are not those of any data")
    return groups


def describe(value: Any) -> Json:
    """Return the JSON value that stands for a model."""
    if isinstance(value, Conjugate):
        return _row(value)
    if isinstance(value, Groups):
        return _groups(value)
    if isinstance(value, PriorMixture):
        components = [_row(model) for model in value.components]
        return {
            "model": "PriorMixture",
            "components": components,
            "log_weights": _numbers(value._log_weights),
        }
    if type(value).__name__ == "Mixture" and isinstance(value, bayeszoo.Mixture):
        models = value.component if isinstance(value.component, tuple) else [value.component]
        return {
            "model": "Mixture",
            "components": [_row(require_model("component", model)) for model in models],
            "weights": _numbers(value.weights),
            "labels": _labels(value.labels.get("component", ())),
        }
    raise InputError(f"{value!r:.60} cannot be saved; expected a model, Groups, a PriorMixture or a Mixture")


def restore(content: Mapping[str, Json]) -> Any:
    """Return the model that a JSON value stands for."""
    if content["model"] == "Groups":
        return _read_groups(content)
    if content["model"] not in ("PriorMixture", "Mixture"):
        return _read_row(content)
    components = [_read_row(component) for component in content["components"]]
    if content["model"] == "Mixture":
        weights, labels = _read_numbers("weights", content["weights"]), _read_labels(content["labels"])
        component = components[0] if len(components) == 1 else components
        return bayeszoo.Mixture(component, dict(zip(labels, weights, strict=True)) if labels else weights)
    log_weights = np.array([_read_numbers("log_weights", value) for value in content["log_weights"]], float)
    if log_weights.shape != (len(components),) or not math.isclose(np.exp(log_weights).sum(), 1):
        raise InputError("its weights are not one probability for each component")
    return PriorMixture._of(components, log_weights)
