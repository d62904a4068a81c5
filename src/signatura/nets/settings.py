"""What a network is and how it is trained, as plain values."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

from numpy.random import Generator
from numpy.typing import NDArray

from signatura.arrays import Floats, Ints

if TYPE_CHECKING:
    from torch import Tensor

Tensors: TypeAlias = dict[str, NDArray[Any]]
Pictures: TypeAlias = NDArray[Any]
"""Shape (rows, channels, y, x), or (rows, channels, z, y, x)."""

FROM_MONAI = (
    *("resnet50_3d", "resnet101_3d", "densenet121_3d", "densenet169_3d"),
    *("vit_3d", "simple_vit_3d"),
)
UNTRAINED = ("small_2d", "small_3d", "shufflenet_3d", *FROM_MONAI)
"""The backbones that start from random weights. Every other name is timm's."""


def dimensions_of(backbone: str) -> int:
    return 3 if backbone in UNTRAINED and backbone.endswith("_3d") else 2


@dataclass(frozen=True)
class Layout:
    architecture: str
    channels: int
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Schedule:
    epochs: int
    cycle: int
    patience: int | None
    batch_size: int
    learning_rate: float
    momentum: float
    weight_decay: float
    dropout: float
    augment: bool = True
    drop_early: bool = True
    gradient_limit: float | None = None

    def rounds(self, backbones: int) -> list[tuple[int, int]]:
        """Returns each epoch after which backbones are compared, and how many of them go on.

        This is successive halving. The last round is at half the patience, since a training that
        stops early may not last much longer than its patience.
        """
        if not self.drop_early:
            return [(self.epochs, 1)] if backbones > 1 else []
        count, span = (backbones - 1).bit_length(), min(self.epochs, self.patience or self.epochs)
        return [
            (math.ceil(span / 2 ** (count - done)), math.ceil(backbones / 2 ** (done + 1)))
            for done in range(count)
        ]

    def epochs_by_rank(self, backbones: int) -> list[int]:
        """Returns the most epochs that one choice spends on each backbone, the winner first."""
        rounds = self.rounds(backbones)
        # With no early stopping, the winner begins again with the rows that judged it.
        repeated = rounds[-1][0] if rounds and not self.patience else 0
        losers = (next(at for at, kept in rounds if rank >= kept) for rank in range(1, backbones))
        return [self.epochs + repeated, *losers]


class Targets(Protocol):
    """The outcome of some rows, as far as a network needs it."""

    @property
    def class_names(self) -> tuple[str, ...]: ...

    def __getitem__(self, rows: Ints) -> Self: ...

    def network_loss(self, scores: "Tensor") -> "Tensor | None": ...


@dataclass(frozen=True)
class TrainingSet:
    x: Pictures
    targets: Targets
    fitting: Ints
    """The rows that the gradient steps are taken on."""
    stopping: Ints
    """The rows whose loss picks the epoch. With none, the last epoch is kept."""


@dataclass(frozen=True)
class Checkpoint:
    """All that a paused training needs in order to go on as if it had never paused."""

    state: bytes
    """The weights, their momentum and the state of dropout, as PyTorch saves them."""
    rng: Generator


@dataclass(frozen=True)
class Trained:
    body: Tensors
    head: Floats
    """The weights that turn the pooled features into the score, in a row for each class if there
    are several. Its constant is not kept."""
    losses: list[tuple[float, float]]
    """The loss of each epoch on the fitting rows and on the stopping rows (NaN if none)."""
    best_epoch: int
    """The epoch that these weights are from, counted from 1."""
    stopping_scores: Floats
    """The stopping rows' standardised scores at that epoch."""
    checkpoint: Checkpoint | None = None
    """None if the training has ended."""

    @property
    def stopping_loss(self) -> float:
        return self.losses[self.best_epoch - 1][1]
