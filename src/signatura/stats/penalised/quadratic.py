"""The inner problem of a Newton step: penalised least squares.

Over b, it minimises `-gradient'(b - start) + |root'(b - start)|^2 / 2 + l1'|b| + l2'b^2 / 2`.

numba's cache of `newton.py` holds a copy of this code: delete `__pycache__` after editing it.
"""

import numpy as np
from numba import njit

from signatura.arrays import Bools, Floats

_MOST_SWEEPS = 1000
_DAMPING = 1e-10  # keeps the Hessian of duplicated columns invertible


@njit(cache=True, error_model="numpy")
def add_multiple(target: Floats, multiple: float, values: Floats) -> None:
    for i in range(len(target)):
        target[i] += multiple * values[i]


@njit(cache=True, error_model="numpy")
def minimise_quadratic(
    root: Floats,
    gradient: Floats,
    l1: Floats,
    l2: Floats,
    bounded: Bools,
    beta: Floats,
    tolerance: float,
) -> None:
    """Move `beta` from the start to the minimum, by coordinate descent.

    Sweeps soon find which coefficients are not zero, but crawl along correlated columns. So once
    they have cost about as much as solving for those coefficients outright, that is done instead.
    """
    size, rows = root.shape
    moved = np.zeros(rows)  # root'(beta - start)
    curvature = np.empty(size)
    for j in range(size):
        curvature[j] = np.dot(root[j], root[j]) + _DAMPING
    patience = 2 + size * size // 3000
    for sweep in range(1, _MOST_SWEEPS):
        largest = 0.0
        for j in range(size):
            pull = gradient[j] - np.dot(root[j], moved) + curvature[j] * beta[j]
            shrunk = 0.0
            if pull > l1[j]:
                shrunk = pull - l1[j]
            elif pull < -l1[j] and not bounded[j]:
                shrunk = pull + l1[j]
            change = shrunk / (curvature[j] + l2[j]) - beta[j]
            if change != 0:
                beta[j] += change
                add_multiple(moved, change, root[j])
                largest = max(largest, abs(change) * (curvature[j] + l2[j]))
        if largest < tolerance:
            return
        if sweep % patience == 0:
            _solve_nonzero(root, gradient, l1, l2, bounded, beta, moved)


@njit(cache=True, error_model="numpy")
def _solve_nonzero(
    root: Floats,
    gradient: Floats,
    l1: Floats,
    l2: Floats,
    bounded: Bools,
    beta: Floats,
    moved: Floats,
) -> None:
    """Solve exactly for the nonzero coefficients; one that reaches zero on the way stays there."""
    nonzero = np.empty(len(beta), np.int64)
    size = 0
    for j in range(len(beta)):
        if beta[j] != 0:
            nonzero[size] = j
            size += 1
    taken = np.zeros((size, len(moved)))
    pull = np.empty(size)
    for a in range(size):
        j = nonzero[a]
        add_multiple(taken[a], 1.0, root[j])
        slope = l2[j] * beta[j] + (l1[j] if beta[j] > 0 else -l1[j])
        pull[a] = gradient[j] - np.dot(root[j], moved) - slope
    hessian = np.dot(taken, taken.T)
    for a in range(size):
        hessian[a, a] += l2[nonzero[a]] + _DAMPING * (1 + hessian[a, a])
    factor = np.linalg.cholesky(hessian)

    for _ in range(size):
        step = _substitute(factor, pull)
        share, blocking = 1.0, -1
        for a in range(size):
            j = nonzero[a]
            if (l1[j] > 0 or bounded[j]) and beta[j] * (beta[j] + share * step[a]) < 0:
                share, blocking = -beta[j] / step[a], a
        for a in range(size):
            change = -beta[nonzero[a]] if a == blocking else share * step[a]
            beta[nonzero[a]] += change
            add_multiple(moved, change, taken[a])
            pull[a] *= 1 - share
        if blocking < 0:
            return
        _remove(factor, blocking)
        pull[blocking] = 0


@njit(cache=True, error_model="numpy")
def _substitute(factor: Floats, target: Floats) -> Floats:
    """Solve LL'x = target, where L is the lower triangular `factor`."""
    x = np.empty(len(target))
    for i in range(len(x)):
        x[i] = (target[i] - np.dot(factor[i, :i], x[:i])) / factor[i, i]
    for i in range(len(x) - 1, -1, -1):
        x[i] /= factor[i, i]
        add_multiple(x[:i], -x[i], factor[i])
    return x


@njit(cache=True, error_model="numpy")
def _remove(factor: Floats, gone: int) -> None:
    """Removes one unknown from the Cholesky factor, by Givens rotations."""
    for k in range(gone + 1, len(factor)):
        radius = np.hypot(factor[k, k], factor[k, gone])
        cosine, sine = factor[k, k] / radius, factor[k, gone] / radius
        for i in range(k, len(factor)):
            kept, spare = factor[i, k], factor[i, gone]
            factor[i, k] = cosine * kept + sine * spare
            factor[i, gone] = cosine * spare - sine * kept
        factor[k, gone] = 0
    for k in range(gone):
        factor[gone, k] = 0
