"""Bookkeeping for a partition: an array that gives each row's part, numbered from 0."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from rotorwise.arrays import Floats, Ints

T = TypeVar("T", bound=np.generic)


def renumber(*keys: Ints) -> Ints:
    """One part for each combination of the keys."""
    return np.unique(np.stack(keys, axis=1), axis=0, return_inverse=True)[1].ravel()


def rows_by(owners: Ints) -> list[Ints]:
    """The rows of each part, in the parts' order."""
    order = np.argsort(owners, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(owners[order])) + 1) if len(owners) else []


def reduce_by(operation: np.ufunc, owners: Ints, values: NDArray[T]) -> NDArray[T]:
    sizes = np.bincount(owners)
    return np.asarray(operation.reduceat(values[np.argsort(owners, kind="stable")], np.cumsum(sizes) - sizes))


def mean_by(owners: Ints, values: Floats) -> Floats:
    return np.asarray((reduce_by(np.add, owners, values).T / np.bincount(owners).astype(values.dtype)).T)


def reduce_pairs(operation: np.ufunc, owners: Ints, pairs: NDArray[T]) -> NDArray[T]:
    """From a value for each two rows, one for each two parts."""
    return reduce_by(operation, owners, reduce_by(operation, owners, pairs).T).T


def join_nearest(costs: Floats) -> Ints:
    """Join each two parts that are one another's cheapest. Infinity forbids a pair."""
    costs, rows = np.minimum(costs, costs.T), np.arange(len(costs))
    costs[rows, rows] = np.inf
    nearest = costs.argmin(axis=1)
    mutual = (nearest[nearest] == rows) & np.isfinite(costs[rows, nearest])
    return renumber(np.where(mutual, np.minimum(rows, nearest), rows))
