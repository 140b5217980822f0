"""Tests and tidying for a whole column of Arrow text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayeszoo.analytic.core.types import Array


def as_text(cells: pa.Array) -> pa.Array:
    """Return cells of any type as text; those that have none, such as lists, give the name of their type."""
    try:
        return cells.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.repeat(f"<{cells.type}>", len(cells))


def mask(flags: pa.Array) -> Array:
    """Return flags as NumPy's, with false for null."""
    # Unlike `to_numpy`, this route does not make Arrow import pandas.
    return np.from_dlpack(pc.and_kleene(flags, flags.is_valid()).cast(pa.uint8())).view(bool)


def matches(text: pa.Array, pattern: str) -> Array:
    """Say which cells hold a match for a regular expression."""
    return mask(pc.match_substring_regex(text, pattern))


def distinct(cells: pa.Array) -> tuple[pa.Array, Array]:
    """Return the distinct texts, and each cell's place among them."""
    encoded = as_text(cells).dictionary_encode(null_encoding="encode")
    return encoded.dictionary, np.from_dlpack(encoded.indices)


def tidied(text: pa.Array) -> pa.Array:
    """Return text with plain digits, spaces and minus signs, and no outer spaces."""
    if not mask(pc.string_is_ascii(text)).all():
        # Full compatibility folding would turn 10² into 102, so only spaces and signs are replaced.
        text = pc.replace_substring(pc.replace_substring_regex(text, r"\p{Zs}", " "), "−", "-")
    return pc.utf8_trim_whitespace(text)


def is_text(cells: pa.Array) -> bool:
    """Say whether the cells are of any type but numbers and booleans."""
    return not any(
        test(cells.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean)
    )


def has(text: pa.Array, *parts: str) -> bool:
    """Say whether any of these parts is in the cells, by a search of the bytes of them all."""
    _, offsets, data = text.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    joined = data[start:end].to_pybytes() if end > start else b""
    # The search for one byte is many times faster, and clears most columns.
    return any(part.encode()[0] in joined and part.encode() in joined for part in parts)
