"""Deals groups of rows into stratified folds."""

import numpy as np

from signatura.arrays import Bools, Ints


def stratified_order(groups: Ints, event: Bools, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Each row's group as a place in a shuffled queue, groups with an event last; and the
    number of groups without and with one."""
    member = np.unique(groups, return_inverse=True)[1]
    has_event = np.bincount(member, weights=event) > 0
    queue = np.lexsort((rng.permutation(len(has_event)), has_event))
    return np.argsort(queue)[member], np.bincount(has_event, minlength=2)


def deal_folds(groups: Ints, event: Bools, count: int, rng: np.random.Generator) -> Ints:
    """The fold of each row, from 0. Folds differ by at most one group, and one with an event."""
    return stratified_order(groups, event, rng)[0] % count
