"""One notation for formulas: Unicode that reads well in a terminal, and that can be typeset as LaTeX.

Products are written with "·", and a term has at most one "/" outside brackets, which divides all of
it. A prime marks a posterior value, and "ᵀ" a transpose.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

# Larger arrays keep their names in a formula, where their numbers would hide its structure.
_LONGEST_VECTOR, _WIDEST_MATRIX = 8, 4

_SEPARATORS = {
    " + ": " + ", " - ": " - ", " = ": " = ", " ~ ": r" \sim ", " ∝ ": r" \propto ",
    ", ": r",\, ", "; ": r";\quad ",
}  # fmt: skip
_SYMBOLS = {
    **{name: f"\\{name}" for name in ("alpha", "beta", "kappa", "mu", "sigma", "tau", "theta")},
    **{name: f"\\{name}" for name in ("cos", "exp", "log", "max", "sin")},
    "lam": r"\lambda", "N": r"\mathcal{N}", "x̄": r"\bar{x}", "Σ": r"\sum", "Π": r"\prod", "∫": r"\int",
    "Γ": r"\Gamma", "π": r"\pi", "²": "^{2}", "⁻¹": "^{-1}", "ᵀ": r"^{\top}", "′": "'", "₀": "_{0}",
    "∞": r"\infty", "…": r"\ldots", "≥": r"\geq", "≤": r"\leq", "×": r"\times", " ": r"\:",

}  # fmt: skip
_TOKEN = re.compile(r"x̄|⁻¹|[A-Za-z][A-Za-z0-9_]*|[0-9.]+|.")
# Values wait in a formula as private-use characters, which no formula contains.
_FIRST_SLOT = 0xE000


def is_small(value: Any) -> bool:
    """Say whether a value is small enough to write out."""
    return max(np.shape(value), default=0) <= (_WIDEST_MATRIX if np.ndim(value) > 1 else _LONGEST_VECTOR)


def plain_value(value: Any) -> str:
    """Write a number to six digits, and a count in full; write an array, or say how large it is."""
    if not is_small(value):
        return f"({' × '.join(map(str, np.shape(value)))} numbers)"
    if np.ndim(value):
        return f"[{', '.join(map(plain_value, value))}]"
    value = float(value) + 0.0  # turns -0.0 into 0.0
    return (f"{value:.12g}" if 1e5 <= abs(value) < 1e12 else f"{value:.6g}").replace("inf", "∞")


def latex_value(value: Any) -> str:
    """Typeset what `plain_value` writes. A vector is a column."""
    if not is_small(value):
        return latex(plain_value(value))
    if np.ndim(value):
        rows = (" & ".join(map(latex_value, np.atleast_1d(row))) for row in value)
        return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"
    text = plain_value(value).replace("∞", r"\infty")
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text)


def mentions(formula: str, name: str) -> bool:
    """Say whether a name, or a longer piece such as "Σ x", stands in a formula as a whole."""
    return re.search(_whole(re.escape(name)), formula) is not None


def _whole(pattern: str) -> str:
    return rf"(?<![A-Za-z_])(?:{pattern})(?![A-Za-z0-9_′\u0304])"


def _put_in(formula: str, values: Mapping[str, Any], write: Callable[[Any], str]) -> str:
    """Replace names by their values, longest name first, with brackets where a value needs them."""

    def replacement(match: re.Match[str]) -> str:
        value = values[match[0]]
        if not is_small(value):
            return match[0]
        before, after = formula[: match.start()], formula[match.end() :]
        is_raised = after.startswith(("²", "^"))
        is_alone = before.endswith(("(", ", ", "= ")) or not before
        text = "" if np.ndim(value) else plain_value(value)
        bracketed = (text.startswith("-") and (is_raised or not is_alone)) or ("e" in text and is_raised)
        return f"({write(value)})" if bracketed else write(value)

    names = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return re.sub(_whole(names), replacement, formula) if values else formula


def plain(formula: str, values: Mapping[str, Any]) -> str:
    """Return a formula with values in place of their names."""
    return _put_in(formula, values, plain_value)


def latex(formula: str, values: Mapping[str, Any] | None = None) -> str:
    """Return a formula as LaTeX, with any values in place of their names."""
    slots: dict[int, str] = {}

    def reserve(value: Any) -> str:
        slots[place := _FIRST_SLOT + len(slots)] = latex_value(value)
        return chr(place)

    typeset = _expression(_put_in(formula, values or {}, reserve))
    return typeset.translate({**slots, ord("·"): r" \cdot "})


def _outside_brackets(text: str) -> Iterator[int]:
    """Yield each position that no round bracket encloses; a closing bracket counts as outside."""
    depth = 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if depth == 0:
            yield position


def _bare(text: str) -> str:
    """Remove brackets that enclose all of a text."""
    return text[1:-1] if text.startswith("(") and next(_outside_brackets(text)) == len(text) - 1 else text


def _expression(text: str) -> str:
    for position in _outside_brackets(text):
        for separator, typeset in _SEPARATORS.items():
            if text.startswith(separator, position):
                return _term(text[:position]) + typeset + _expression(text[position + len(separator) :])
    return _term(text)


def _term(text: str) -> str:
    for position in _outside_brackets(text):
        if text[position] == "/":
            above, below = (_expression(_bare(part)) for part in (text[:position], text[position + 1 :]))
            return rf"\frac{{{above}}}{{{below}}}"
    pieces = []
    while text:
        token, text = _next_token(text)
        if token in ("^", "√"):
            operand, text = _next_token(text)
            pieces.append(("^" if token == "^" else r"\sqrt") + f"{{{_expression(_bare(operand))}}}")
        elif token.startswith("("):
            pieces.append(rf"\left({_expression(token[1:-1])}\right)")
        elif token in _SYMBOLS:
            pieces.append(_SYMBOLS[token] + " " * _SYMBOLS[token][-1].isalpha())
        elif len(token) > 1 and token[0].isalpha():
            pieces.append(r"\mathrm{" + token.replace("_", r"\_") + "}")
        else:
            pieces.append(token)
    return "".join(pieces)


def _next_token(text: str) -> tuple[str, str]:
    """Split off a name, a number, a symbol or a whole bracket."""
    length = next(_outside_brackets(text)) + 1 if text[0] == "(" else len(_TOKEN.findall(text)[0])
    return text[:length], text[length:]
