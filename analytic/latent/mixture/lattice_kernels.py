"""The compiled loops of the sum over merged labellings. Keys are sorted, so each loop is one scan."""

import math

import numpy as np

from bayeszoo.analytic.core.launch import kernel, reads, writes
from bayeszoo.analytic.core.types import Array

# Counts of labellings outgrow float64, and adding logarithms is slow. Each is a pair, value · TIER^tier.
TIER = 2.0**512

_KEYS = reads(1, "int64")


@kernel(_KEYS, reads(2), _KEYS, reads(2), _KEYS, writes(1, "int64"), writes(2))
def merge(
    keys: Array,
    counts: Array,
    other_keys: Array,
    other_counts: Array,
    shift: Array,
    out_keys: Array,
    out: Array,
) -> int:
    """Write the union of two lists, the second with `shift[0]` added to its keys; return its length."""
    i = j = n = 0
    end = np.iinfo(np.int64).max
    while i < len(keys) or j < len(other_keys):
        if n == len(out_keys):
            raise OverflowError("there are more states than their bound allows")
        key = keys[i] if i < len(keys) else end
        other = other_keys[j] + shift[0] if j < len(other_keys) else end
        if key < other:
            value, tier = counts[i, 0], counts[i, 1]
        elif other < key:
            value, tier = other_counts[j, 0], other_counts[j, 1]
        else:
            value, tier = counts[i, 0], counts[i, 1]
            gap = other_counts[j, 1] - tier
            if gap == 0:
                value += other_counts[j, 0]
            elif gap < 0:
                value += other_counts[j, 0] * TIER**gap
            else:
                value, tier = other_counts[j, 0] + value * TIER**-gap, tier + gap
            if value >= TIER:
                value, tier = value / TIER, tier + 1
        out_keys[n], out[n, 0], out[n, 1] = min(key, other), value, tier
        i, j, n = i + (key <= other), j + (other <= key), n + 1
    return n


@kernel(_KEYS, reads(1), reads(2), _KEYS, reads(1), _KEYS, reads(1), reads(2), writes(2), writes(2))
def step_back(
    keys: Array,
    log_counts: Array,
    carried: Array,
    earlier_keys: Array,
    earlier_log_counts: Array,
    shifts: Array,
    log_ways: Array,
    splits: Array,
    out: Array,
    by_split: Array,
) -> None:
    """Pass each state's row of `carried` back to those that led to it, in proportion to their labellings.

    Column 0 is probability. `out` gains a column for each component, of probability times the rows it took
    in this step, and `by_split` totals what passed through each way of splitting those rows.
    """
    width = carried.shape[1]
    for s in range(len(shifts)):
        i = np.searchsorted(earlier_keys, keys[0] - shifts[s])
        for j in range(len(keys)):
            while i < len(earlier_keys) and earlier_keys[i] + shifts[s] < keys[j]:
                i += 1
            if i == len(earlier_keys):
                break
            log_share = earlier_log_counts[i] + log_ways[s] - log_counts[j]
            if earlier_keys[i] + shifts[s] == keys[j] and log_share > -70:
                share = math.exp(log_share)
                for c in range(width):
                    out[i, c] += share * carried[j, c]
                    by_split[s, c] += share * carried[j, c]
                for k in range(splits.shape[1]):
                    out[i, width + k] += share * carried[j, 0] * splits[s, k]
