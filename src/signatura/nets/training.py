"""Trains one network from end to end."""

import io
import math
import sys
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from signatura.arrays import Floats, Ints
from signatura.nets.architectures import build, tensors_of, width_of
from signatura.nets.devices import device_for, mixed_precision, on_device, random_source
from signatura.nets.running import repeatable
from signatura.nets.settings import (
    Checkpoint,
    Layout,
    Pictures,
    Schedule,
    Tensors,
    Trained,
    TrainingSet,
)
from signatura.parallel import counted

LONGEST_SHIFT = 1 / 16
"""The largest shift of a random crop, as a fraction of each side."""
QUIET_SECONDS = 10


class Trainer:
    """A backbone with its head and optimiser, on the best available device."""

    def __init__(
        self, layout: Layout, start: Tensors | None, schedule: Schedule, outputs: int = 1
    ) -> None:
        self.device = device_for(layout)
        self.gradient_limit = schedule.gradient_limit
        self.body = build(layout, start)
        self.head = nn.Linear(width_of(self.body), outputs)
        self.net = nn.Sequential(self.body, nn.Dropout(schedule.dropout), self.head).to(self.device)
        self.optimiser = torch.optim.SGD(
            self.net.parameters(),
            lr=schedule.learning_rate,
            momentum=schedule.momentum,
            weight_decay=schedule.weight_decay,
        )

    def scores(self, batch: Pictures) -> Tensor:
        x = torch.tensor(batch).to(self.device, torch.float32)
        with mixed_precision(self.device):
            features = self.body(x)
        scores: Tensor = self.net[1:](features.float()).squeeze(1)
        return scores

    def step(self, batch: Pictures, loss_of: Callable[[Tensor], Tensor | None]) -> float | None:
        """Takes one gradient step and returns the loss, or None if the batch has no event."""
        self.net.train()
        if (loss := loss_of(self.scores(batch))) is None:
            return None
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        if self.gradient_limit:
            nn.utils.clip_grad_norm_(self.net.parameters(), self.gradient_limit)
        self.optimiser.step()
        return loss.item()

    @torch.no_grad()
    def judge(self, data: TrainingSet, batch_size: int) -> tuple[float, Floats]:
        """Returns the stopping rows' loss, with complete risk sets, and their scores.

        The scores are standardised first, as they are in use, so their offset does not matter.
        """
        if not len(data.stopping):
            return math.nan, np.empty(0)
        self.net.eval()
        scores = torch.cat([self.scores(data.x[b]) for b in batches(data.stopping, batch_size)])
        centred = scores - scores.mean(0)
        scores = centred / centred.std().clamp_min(1e-6)
        loss = data.targets[data.stopping].network_loss(scores)
        return math.nan if loss is None else loss.item(), scores.cpu().numpy().astype(float)

    def state(self) -> bytes:
        file, random = io.BytesIO(), random_source(self.device).get_rng_state()
        torch.save((self.net.state_dict(), self.optimiser.state_dict(), random), file)
        return file.getvalue()

    def restore(self, state: bytes) -> None:
        weights, momentum, random = torch.load(io.BytesIO(state), "cpu", weights_only=True)
        self.net.load_state_dict(weights)
        self.optimiser.load_state_dict(momentum)
        random_source(self.device).set_rng_state(random)


def train(
    layout: Layout,
    start: Tensors | None,
    schedule: Schedule,
    data: TrainingSet,
    seed: int,
    title: str,
    paused: Trained | None = None,
    until: int | None = None,
) -> Trained | None:
    """Trains a network. Returns None if it diverged before any epoch could be kept.

    It pauses after the epoch `until`, and goes on from `paused`. Pauses never change the result.
    Call it within `on_device`, since other processes may want the GPU.
    """
    done, until = len(paused.losses) if paused else 0, until or schedule.epochs
    if paused and (not paused.checkpoint or done >= until):
        return paused
    with repeatable(seed):
        trainer = Trainer(layout, start, schedule, len(data.targets.class_names) or 1)
        rng = np.random.default_rng(seed)
        if paused and paused.checkpoint:
            trainer.restore(paused.checkpoint.state)
            rng = deepcopy(paused.checkpoint.rng)
        return _epochs(trainer, schedule, data, rng, title, paused, range(done + 1, until + 1))


def _epochs(
    trainer: Trainer,
    schedule: Schedule,
    data: TrainingSet,
    rng: np.random.Generator,
    title: str,
    best: Trained | None,
    epochs: range,
) -> Trained | None:
    losses, shown = list(best.losses) if best else [], time.monotonic()
    ended = epochs[-1] == schedule.epochs
    for epoch in counted(epochs, f"Epochs of {title}"):
        trainer.optimiser.param_groups[0]["lr"] = learning_rate(schedule, epoch)
        fitting = _one_epoch(trainer, schedule, data, rng)
        stopping, scores = trainer.judge(data, schedule.batch_size)
        losses.append((fitting, stopping))
        if time.monotonic() - shown > QUIET_SECONDS:
            shown = time.monotonic()
            print(f"{title}: epoch {epoch}/{schedule.epochs}, loss {fitting:.3f}", file=sys.stderr)
        if not all(each.isfinite().all() for each in trainer.net.state_dict().values()):
            ended = True
            break
        gained = stopping < (best.stopping_loss if best else math.inf)
        if gained or (epoch == schedule.epochs and not len(data.stopping)):
            head = np.squeeze(tensors_of(trainer.head)["weight"]).astype(float)
            best = Trained(tensors_of(trainer.body), head, losses, epoch, scores)
        if schedule.patience and epoch - (best.best_epoch if best else 0) >= schedule.patience:
            ended = True
            break
    if best is None:
        return None
    checkpoint = None if ended else Checkpoint(trainer.state(), rng)
    return replace(best, losses=losses, checkpoint=checkpoint)


def _one_epoch(
    trainer: Trainer, schedule: Schedule, data: TrainingSet, rng: np.random.Generator
) -> float:
    """Takes a step on each batch, and returns the mean loss."""
    losses = []
    for batch in batches(rng.permutation(data.fitting), schedule.batch_size):
        x = augmented(data.x[batch], rng) if schedule.augment else data.x[batch]
        losses.append(trainer.step(x, data.targets[batch].network_loss))
    return float(np.mean([each for each in losses if each is not None]))


def learning_rate(schedule: Schedule, epoch: int) -> float:
    """Returns an epoch's rate under cosine annealing with restarts. Epochs count from 1."""
    phase = (epoch - 1) % schedule.cycle / schedule.cycle
    return schedule.learning_rate * (1 + math.cos(math.pi * phase)) / 2


def batches(rows: Ints, size: int) -> list[Ints]:
    """Splits rows into nearly equal batches. Normalising and ranking need two rows in each."""
    return np.array_split(rows, max(1, min(math.ceil(len(rows) / size), len(rows) // 2)))


def augmented(batch: Pictures, rng: np.random.Generator) -> Pictures:
    """Returns the batch with each image randomly flipped and shifted (with mirror padding)."""
    shape = np.array(batch.shape[2:])
    reach = np.ceil(shape * LONGEST_SHIFT).astype(int)
    padded = np.pad(batch, [(0, 0), (0, 0), *((each, each) for each in reach)], mode="reflect")
    rows = []
    for row in padded:
        corner = rng.integers(0, 2 * reach + 1)
        window = row[:, *map(slice, corner, corner + shape)]
        rows.append(np.flip(window, tuple(1 + np.flatnonzero(rng.random(len(shape)) < 0.5))))
    return np.stack(rows)


def seconds_per_row(layout: Layout, schedule: Schedule) -> tuple[float, str]:
    """Times up to three steps. Returns the seconds per row and epoch, and the device."""
    device = device_for(layout)
    # A CPU gains little from a batch, once it holds as many pixels as two full-sized pictures.
    enough = max(2, 100_000 // math.prod(layout.shape))
    rows = min(schedule.batch_size, enough) if device == "cpu" else schedule.batch_size
    return on_device(device, partial(_seconds_per_step, layout, schedule, rows)) / rows, device


def _seconds_per_step(layout: Layout, schedule: Schedule, rows: int) -> float:
    seconds: list[float] = []
    with repeatable():
        batch = torch.randn(rows, layout.channels, *layout.shape).numpy()
        trainer = Trainer(layout, None, schedule)
        # Other programs stretch the time on the wall, and a GPU's work takes no CPU time.
        clock = time.process_time if trainer.device == "cpu" else time.perf_counter
        while len(seconds) < 3 and (trainer.device != "cpu" or sum(seconds) < 3):
            began = clock()
            trainer.step(batch, torch.std)
            seconds.append(clock() - began)
    return min(seconds)
