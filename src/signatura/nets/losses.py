"""What a network minimises."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from signatura.nets.settings import Targets


def loss_of(scores: Tensor, targets: Targets) -> Tensor | None:
    """Weighted cross-entropy for a label, else Cox's loss. None if no row has an event to rank."""
    if np.isnan(targets.time).all():
        event, weight = (scores.new_tensor(each) for each in (targets.event, targets.weight))
        return binary_cross_entropy_with_logits(scores, event, weight / weight.mean())
    return cox_loss(scores, targets) if targets.event.any() else None


def cox_loss(scores: Tensor, targets: Targets) -> Tensor:
    """Minus the log partial likelihood, over the events' total weight. Weights must be positive.

    Ties follow Efron, as in R: for the k-th of d tied events, each of them counts 1 - k/d in the
    risk set, and the term has their mean weight.
    """
    time, event, weight = targets.time, targets.event, targets.weight
    tied = (time == time[event, None]) & event
    ties = tied.sum(axis=1)
    earlier = np.tril(tied[:, event], -1).sum(axis=1)
    shares = (time >= time[event, None]) - tied * (earlier / ties)[:, None]
    log_risk = torch.logsumexp(scores + scores.new_tensor(shares * weight).log(), dim=1)
    terms, own = scores.new_tensor(tied @ weight / ties), scores.new_tensor(weight * event)
    return (terms @ log_risk - own @ scores) / own.sum()
