"""Deals groups of rows into stratified folds."""

import numpy as np

from signatura.arrays import Bools, Ints


def stratified_order(groups: Ints, event: Bools, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Shuffles the groups, with those that have an event last.

    Returns the position of each row's group, and the numbers of groups without and with an event.
    """
    member = np.unique(groups, return_inverse=True)[1]
    has_event = np.bincount(member, weights=event) > 0
    queue = np.lexsort((rng.permutation(len(has_event)), has_event))
    return np.argsort(queue)[member], np.bincount(has_event, minlength=2)


def deal_folds(groups: Ints, event: Bools, count: int, rng: np.random.Generator) -> Ints:
    """Returns each row's fold, from 0. Groups, and groups with an event, are spread evenly."""
    return stratified_order(groups, event, rng)[0] % count
