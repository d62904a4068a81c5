"""Applies a backbone to one row, on the CPU, so that no machine or batch changes a score."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate

from signatura.arrays import Floats
from signatura.nets.settings import Pictures


@contextmanager
def repeatable(seed: int = 0) -> Iterator[None]:
    """Runs PyTorch with its own seed and one thread, since more would sum in another order."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def pooled_features(body: Any, row: Pictures) -> Floats:
    with repeatable(), torch.no_grad():
        return np.array(body(torch.tensor(row[None]).float())[0].numpy(), dtype=float)


def grad_cam(body: Any, head: Floats, row: Pictures) -> Floats | None:
    """Returns the Grad-CAM heat map in the shape of one channel, or None for a transformer.

    It is `relu(sum over k of mean(d score / d map k) * map k)` of the last convolutional maps.
    """
    x = torch.tensor(row[None]).float()
    with repeatable():
        with torch.no_grad():
            maps = body.forward_features(x)
        if maps.ndim != x.ndim:
            return None
        score = body.forward_head(maps.requires_grad_())[0] @ torch.tensor(head).float()
        slopes, maps = torch.autograd.grad(score, maps)[0], maps.detach()
        if getattr(body, "output_fmt", None) == "NHWC":
            slopes, maps = slopes.movedim(-1, 1), maps.movedim(-1, 1)
        heat = torch.einsum("k,k...->...", slopes[0].flatten(1).mean(1), maps[0]).relu()
        mode = "bilinear" if x.ndim == 4 else "trilinear"
        return np.array(
            interpolate(heat[None, None], row.shape[1:], mode=mode)[0, 0].numpy(), float
        )
