"""Whether a hidden cause is only a sharp function of measured columns, such as a threshold or a product.

The search fits smooth effects, so it leaves such a function to a hidden cause. Rows that are neighbours in a column
share any function of it. If the differences between those rows show no common cause, there is nothing else to find.

Reference: Rice 1984, Ann Stat 12:1215 (residual variance from differences).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.results.findings import Hidden

_MOST_CHILDREN = 12  # with more, a threshold comes out as classes, which are checked for that
_LEFT = 0.3  # of what the children share beyond a straight effect
_CLEARLY = 4.0  # standard errors
_MOST_ROWS, _FEWEST_ROWS = 1000, 50
_MOST_COLUMNS = 200  # among which products are sought
_FAINT = 0.4  # a loading; the factors of a product may pass for weak children of it


def determining_functions(nodes: Sequence[Hidden], names: Sequence[str], table: Floats) -> dict[str, str]:
    """In words, what determines each node among these standardized columns, where anything does."""
    estimates = {
        node.name: np.nan_to_num(node.values)
        for node in nodes
        if node.memory is None and node.values is not None and len(node.children) <= _MOST_CHILDREN
    }
    if not estimates or any(node.classes for node in nodes):  # between classes any column may follow another sharply
        return {}
    rows = np.argsort(sum(estimates.values()))[:: -(-len(table) // _MOST_ROWS)]  # whatever the order of the table
    columns = table.T.take(rows, axis=1)
    found = {
        node.name: _function(node, estimates[node.name][rows], names, columns)
        for node in nodes
        if node.name in estimates
    }
    return {name: function for name, function in found.items() if function}


def _function(node: Hidden, estimate: Floats, names: Sequence[str], values: Floats) -> str | None:
    """`values` is (columns, rows)."""
    loadings = dict(zip(map(names.index, node.children), node.loadings, strict=True))
    parents = list(map(names.index, node.parents))
    suspects = [[column] for column in (*parents, *loadings)]
    if len(names) <= _MOST_COLUMNS:
        others = [column for column in range(len(names)) if abs(loadings.get(column, 0)) < _FAINT]
        suspects += [[others[one] for one in pair] for pair in _product(estimate, values[others])]
    for columns in suspects:
        effects = np.array([values[child] * np.sign(own) for child, own in loadings.items() if child not in columns])
        key, straight = np.prod([values[one] for one in columns], axis=0), [values[one] for one in {*columns, *parents}]
        if len(effects) > 1 and _accounts_for(key, effects, np.array([np.ones(len(key)), *straight])):
            own = sorted(names[column] for column in columns)
            return f"a sharp effect of the column {own[0]}" if len(own) == 1 else f"the product of {' and '.join(own)}"
    return None


def _product(estimate: Floats, columns: Floats) -> Iterator[tuple[int, int]]:
    """The two of (columns, rows) whose product follows the estimate best, if it does so clearly."""
    few = np.nan_to_num(columns.astype(np.float32), copy=False).clip(-3, 3)
    sums = np.abs(np.triu((few * (estimate - estimate.mean()).astype(np.float32)) @ few.T, 1))
    if sums.max(initial=0) > _CLEARLY * estimate.std() * np.sqrt(len(estimate)):
        yield divmod(int(sums.argmax()), len(sums))


def _accounts_for(key: Floats, effects: Floats, straight: Floats) -> bool:
    """Whether some function of the key explains the covariance that `straight` leaves. Both are (columns, rows)."""
    complete = np.isfinite(effects.sum(axis=0) + straight.sum(axis=0))
    if (rows := np.count_nonzero(complete)) < _FEWEST_ROWS:
        return False
    key, effects, straight = (own.compress(complete, axis=-1) for own in (key, effects, straight))
    left = effects - np.linalg.lstsq(straight.T, effects.T)[0].T @ straight
    left = left.take(np.argsort(key + 1e-7 * np.random.default_rng(0).random(rows)), axis=1)  # ties in no order
    shared, within = _cross_products(left[:, 1:]), _cross_products(np.diff(left)) / 2
    error = (shared - within).std() * np.sqrt(2 / rows)
    return bool(abs(within.mean()) < _LEFT * shared.mean() and shared.mean() - within.mean() > _CLEARLY * error)


def _cross_products(values: Floats) -> Floats:
    """In each row of (columns, rows), the sum of the products of different columns."""
    return values.sum(axis=0) ** 2 - (values**2).sum(axis=0)
