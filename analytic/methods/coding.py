"""Huffman's code, whose mean length shows what entropy measures."""

import heapq
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr

from bayeszoo.analytic.core.errors import InputError
from bayeszoo.analytic.methods.arguments import distribution, labels_of


@dataclass(frozen=True)
class Code:
    """A binary prefix code: a word for each symbol, and its mean length beside the entropy, in bits."""

    words: dict[Hashable, str]
    mean_length: float
    entropy: float


def huffman_code(p: Any) -> Code:
    """Return the shortest prefix code for probabilities or counts, given in order or by symbol.

    The two least likely groups of symbols are merged until one is left. Then H ≤ mean length < H + 1.

    >>> import bayeszoo as bz
    >>> code = bz.information.huffman_code({"a": 0.5, "b": 0.25, "c": 0.25})
    >>> code.words, code.mean_length
    ({'a': '0', 'b': '10', 'c': '11'}, 1.5)
    """
    probabilities = distribution("p", p)
    if probabilities.ndim != 1:
        raise InputError(f"p has shape {probabilities.shape}; expected one probability for each symbol")
    count = len(probabilities)
    heap = [(mass, node) for node, mass in enumerate(probabilities.tolist())]
    heapq.heapify(heap)
    children = []
    for parent in range(count, 2 * count - 1):
        (left_mass, left), (right_mass, right) = heapq.heappop(heap), heapq.heappop(heap)
        heapq.heappush(heap, (left_mass + right_mass, parent))
        children.append((parent, left, right))
    words = [""] * (2 * count - 1)
    for parent, left, right in reversed(children):
        words[left], words[right] = words[parent] + "0", words[parent] + "1"
    return Code(
        words=dict(zip(labels_of(p) or range(count), words[:count], strict=True)),
        mean_length=float(probabilities @ [len(word) for word in words[:count]]),
        entropy=float(entr(probabilities).sum() / np.log(2)),
    )
