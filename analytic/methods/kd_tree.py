"""A k-d tree, compiled. SciPy's takes longer, and quadratic time where many rows are equal."""

from typing import Any, NamedTuple

import numpy as np

from bayeszoo.analytic.core.launch import helper, in_parts, kernel, reads, writes
from bayeszoo.analytic.core.types import Array

_LEAF_ROWS = 24
# In place of a node's first child: it has none, or it has none because its points are all equal.
_LEAF, _EQUAL = 0, -1


class Tree(NamedTuple):
    """The points in the order of the leaves, their row numbers, and the nodes.

    A node holds its first point, its end, and its first child, which the second follows.
    Its box holds the least and the greatest value of each feature.
    """

    points: Array
    rows: Array
    nodes: Array
    boxes: Array

    @classmethod
    def of(cls, X: Array, order: Array) -> "Tree":
        """Return the tree of the rows of X. The choice among equally near rows depends on `order`."""
        points, rows = np.ascontiguousarray(X.take(order, axis=0)), order.astype(np.int64)
        return cls(points, rows, *_grow(points, rows))

    def nearest(self, X: Array, k: int) -> tuple[Array, Array]:
        """Return the squared distances and row numbers of each query's k nearest, with the farthest first."""
        # Queries that lie together visit the same leaves, which are then still in the cache.
        queries, places, _, _ = Tree.of(X, np.arange(len(X)))
        squares, found = np.full((len(X), k), np.inf), np.zeros((len(X), k), np.int64)

        def search(part: slice) -> None:
            _search(*self, queries[part], places[part], squares, found)

        in_parts(search, len(X), 300 * k * X.size)
        return squares, found


@kernel(writes(2), writes(1, "int64"))
def _grow(points: Array, rows: Array) -> tuple[Array, Array]:
    """Halve each box across its longest side, reordering the points and rows; return the nodes and boxes."""
    N, D = points.shape
    # Among many features few boxes can be skipped, so there are fewer to try.
    leaf_rows = max(_LEAF_ROWS, 4 * D)
    nodes = np.zeros((4 * N // leaf_rows + 3, 3), np.int64)
    boxes = np.zeros((len(nodes), 2, D))
    nodes[0, 1] = N
    at, count = 0, 1
    while at < count:
        first, end = nodes[at, 0], nodes[at, 1]
        longest, length = 0, 0.0
        for j in range(D):
            low = high = points[first, j]
            for n in range(np.uint64(first), np.uint64(end)):
                low, high = min(low, points[n, j]), max(high, points[n, j])
            boxes[at, 0, j], boxes[at, 1, j] = low, high
            if high - low > length:
                longest, length = j, high - low
        if length == 0:
            nodes[at, 2] = _EQUAL
        elif end - first > leaf_rows:
            low, high = boxes[at, 0, longest], boxes[at, 1, longest]
            # Halfway between adjacent floats may round to the higher, which would leave one side empty.
            cut = low / 2 + high / 2
            middle = _partition(points, rows, first, end, longest, cut if low <= cut < high else low)
            if count + 2 > len(nodes):
                nodes, boxes = (
                    _doubled(nodes.ravel()).reshape(-1, 3),
                    _doubled(boxes.ravel()).reshape(-1, 2, D),
                )
            nodes[at, 2] = count
            nodes[count, 0], nodes[count, 1] = first, middle
            nodes[count + 1, 0], nodes[count + 1, 1] = middle, end
            count += 2
        at += 1
    return nodes[:count], boxes[:count]


@helper
def _doubled(values: Array) -> Array:
    longer = np.zeros(2 * len(values), values.dtype)
    for n in range(len(values)):
        longer[n] = values[n]
    return longer


@helper
def _partition(points: Array, rows: Array, first: int, end: int, feature: int, cut: float) -> Any:
    """Move the points at or below `cut` to the front, and return where the others begin."""
    middle = np.uint64(first)
    for n in range(np.uint64(first), np.uint64(end)):
        # Swapping every point is quicker than a branch that cannot be predicted.
        is_below = points[n, feature] <= cut
        rows[n], rows[middle] = rows[middle], rows[n]
        for j in range(points.shape[1]):
            points[n, j], points[middle, j] = points[middle, j], points[n, j]
        middle += np.uint64(is_below)
    return np.int64(middle)


@helper
def _square_to_box(boxes: Array, node: int, X: Array, q: int) -> float:
    square = 0.0
    for j in range(X.shape[1]):
        gap = X[q, j] - min(max(X[q, j], boxes[node, 0, j]), boxes[node, 1, j])
        square += gap * gap
    return square


@helper
def _square_to_point(points: Array, n: int, X: Array, q: int) -> Any:
    # Four sums, so that in a wide row each addition need not wait for the last.
    a = b = c = d = 0.0
    whole = X.shape[1] // 4
    for i in range(whole):
        j = 4 * i
        a += (points[n, j] - X[q, j]) ** 2
        b += (points[n, j + 1] - X[q, j + 1]) ** 2
        c += (points[n, j + 2] - X[q, j + 2]) ** 2
        d += (points[n, j + 3] - X[q, j + 3]) ** 2
    for j in range(4 * whole, X.shape[1]):
        a += (points[n, j] - X[q, j]) ** 2
    return a + b + (c + d)


@helper
def _replace_farthest(squares: Array, found: Array, out: int, square: float, row: int) -> None:
    """Put a neighbour into row `out`, which is a heap with its farthest first."""
    at, k = np.int64(0), squares.shape[1]
    while 2 * at + 1 < k:
        child = 2 * at + 1
        if child + 1 < k and squares[out, child + 1] > squares[out, child]:
            child += 1
        if squares[out, child] <= square:
            break
        squares[out, at], found[out, at], at = squares[out, child], found[out, child], child
    squares[out, at], found[out, at] = square, row


_TREE = reads(2), reads(1, "int64"), reads(2, "int64"), reads(3)


@kernel(*_TREE, reads(2), reads(1, "int64"), writes(2), writes(2, "int64"))
def _search(
    points: Array,
    rows: Array,
    nodes: Array,
    boxes: Array,
    X: Array,
    places: Array,
    squares: Array,
    found: Array,
) -> None:
    """Visit the nearer child first, and skip every box that is no nearer than the k-th point so far."""
    waiting, gaps = np.empty(len(nodes), np.uint64), np.empty(len(nodes))
    for q in range(len(X)):
        out = np.uint64(places[q])
        waiting[0], gaps[0], size, reach = 0, 0.0, 1, np.inf
        while size:
            size -= 1
            if gaps[size] >= reach:
                continue
            node = waiting[size]
            first, end, child = nodes[node, 0], nodes[node, 1], nodes[node, 2]
            if child > _LEAF:
                near, far = np.uint64(child), np.uint64(child + 1)
                less, more = _square_to_box(boxes, near, X, q), _square_to_box(boxes, far, X, q)
                if more < less:
                    near, far, less, more = far, near, more, less
                waiting[size], gaps[size], waiting[size + 1], gaps[size + 1] = far, more, near, less
                size += 2
                continue
            if child == _EQUAL:
                end = min(end, first + squares.shape[1])
            for n in range(np.uint64(first), np.uint64(end)):
                square = _square_to_point(points, n, X, q)
                if square < reach:
                    _replace_farthest(squares, found, out, square, rows[n])
                    reach = squares[out, 0]
