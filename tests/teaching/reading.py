"""Reads the formulas as they are shown, the way a student with a calculator would."""

import re

import numpy as np
from scipy import integrate, special, stats

FUNCTIONS = {
    "log": np.log, "exp": np.exp, "cos": np.cos, "sin": np.sin, "sqrt": np.sqrt, "atan2": np.arctan2,
    "max": max, "B": special.beta, "C": special.binom, "Γ": special.gamma, "I0": special.i0,
    "π": np.pi, "inf": np.inf,
}  # fmt: skip


class Matrix(np.ndarray):
    """A matrix for which `*` is the matrix product, and the power -1 the inverse."""

    def __mul__(self, other):
        return self @ other if np.ndim(other) and self.size > 1 else np.multiply(self, other)

    def __pow__(self, power):
        return np.linalg.matrix_power(self, power).view(Matrix)


def operand(value):
    """A number as it is, and a vector as a column."""
    return np.reshape(np.asarray(value, float), (len(value), -1)).view(Matrix) if np.ndim(value) else value


def python(text):
    text = text.replace("x̄", "xbar").replace("′", "_new").replace("I₀", "I0").replace("∞", "inf")
    text = re.sub(r"\[\[.*?\]\]|\[.*?\]", r"operand(\g<0>)", text)
    text = re.sub(r"ᵀ(?=[A-Za-z])", "ᵀ·", text)
    for shown, code in {"·": "*", "²": "**2", "⁻¹": "**-1", "^": "**", "ᵀ": ".T", "√": "sqrt"}.items():
        text = text.replace(shown, code)
    return text


def evaluate(text, values):
    names = {python(name): operand(value) if not callable(value) else value for name, value in values.items()}
    return eval(python(text), {**FUNCTIONS, "operand": operand, **names})


def summaries(names, arrays, values):
    """Work out from the raw rows each summary that a rule names, such as "Σ (x - x̄)²"."""
    count = len(next(iter(arrays.values())))
    rows = [{name: array[i] for name, array in arrays.items()} for i in range(count)]
    x = arrays.get("x", np.zeros(1))
    given = {"n": count, "x̄": x.mean(axis=0), "max x": x.max()}
    if "m" in names:
        given["m"] = np.log(x).mean()
    if "counts" in names:
        given["counts"] = np.bincount(x.astype(int), minlength=len(values["alpha"]))
    known = {**values, **given}

    def summary(name):
        if name.startswith("Σ "):
            return sum(evaluate(name[2:], {**known, **row}) for row in rows)
        return evaluate(name, {**known, **arrays, "Y": arrays["y"]})

    return {name: given[name] if name in given else summary(name) for name in names}


def student(df, centre, squared_scale):
    return stats.multivariate_t(np.ravel(centre), np.asarray(squared_scale), df).pdf


LAWS = {
    "N": lambda mean, variance: stats.multivariate_normal(np.ravel(mean), np.asarray(variance)).pdf,
    "t": student,
    "Bernoulli": lambda p: lambda x: stats.bernoulli(np.ravel(p)).pmf(x).prod(),
    "BetaBinomial": lambda *arguments: stats.betabinom(*arguments).pmf,
    "NegativeBinomial": lambda *arguments: stats.nbinom(*arguments).pmf,
    "Categorical": lambda p: lambda x: np.ravel(p)[int(x)],
    "DirichletMultinomial": lambda trials, alpha: stats.dirichlet_multinomial(np.ravel(alpha), trials).pmf,
}


def normaliser(formula, values):
    """Return Z as a function, integrating its formula over positive values on a grid of logarithms."""
    arguments, integrand, variables = re.fullmatch(r"Z\((.*?)\) = ∫+ (.*?)((?: d\(\w+\))+)", formula).groups()
    names, logs = re.findall(r"d\((\w+)\)", variables), np.linspace(-9, 4.2, 300)
    points = dict(zip(names, np.exp(np.meshgrid(*[logs] * len(names))), strict=True))

    def z(*given):
        scope = {**FUNCTIONS, **values, **dict(zip(arguments.split(", "), given, strict=True)), **points}
        with np.errstate(all="ignore"):
            height = np.nan_to_num(eval(python(integrand), scope), posinf=0) * np.prod(
                list(points.values()), 0
            )
        for _ in names:
            height = integrate.trapezoid(height, logs)
        return float(height)

    return z


def predictive_density(rule, values, row):
    """Evaluate a predictive, which is either a named law or a density written out, at one row."""
    if rule.normaliser:
        values = {**values, "Z": normaliser(rule.normaliser, values)}
    if rule.predictive.startswith("p(x) = "):
        return evaluate(rule.predictive[7:], {**values, **row})
    variable, law = rule.predictive.split(" ~ ")
    inputs = {"x": row["X"]} if "X" in row else {"trials": np.sum(row["x"]), **row}
    density = evaluate(law.replace("Σ alpha", "alpha.sum()"), {**values, **inputs, **LAWS})
    return density(np.log(row["x"])) / row["x"] if variable == "log(x)" else density(row[variable])
