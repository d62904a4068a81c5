"""What a network minimises."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from signatura.arrays import Bools, Floats


def cross_entropy(scores: Tensor, event: Bools, weight: Floats) -> Tensor:
    """The weighted mean cross-entropy of log odds."""
    targets, weights = scores.new_tensor(event), scores.new_tensor(weight)
    return binary_cross_entropy_with_logits(scores, targets, weights / weights.mean())


def cox_loss(scores: Tensor, time: Floats, event: Bools, weight: Floats) -> Tensor:
    """Minus the log partial likelihood, over the events' total weight. Weights must be positive.

    Ties follow Efron, as in R: for the k-th of d tied events, each of them counts 1 - k/d in the
    risk set, and the term has their mean weight.
    """
    tied = (time == time[event, None]) & event
    ties = tied.sum(axis=1)
    earlier = np.tril(tied[:, event], -1).sum(axis=1)
    shares = (time >= time[event, None]) - tied * (earlier / ties)[:, None]
    log_risk = torch.logsumexp(scores + scores.new_tensor(shares * weight).log(), dim=1)
    terms, own = scores.new_tensor(tied @ weight / ties), scores.new_tensor(weight * event)
    return (terms @ log_risk - own @ scores) / own.sum()
