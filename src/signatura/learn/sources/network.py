"""A network trained from end to end, inside the fit."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt, PrivateAttr, computed_field, model_validator

from signatura.arrays import Floats, Ints
from signatura.learn.backbone_choice import StartingPoint
from signatura.learn.fitted import Fit
from signatura.learn.heat_maps import heat_maps
from signatura.learn.network_tables import backbone_table, curve_table, performance
from signatura.learn.network_training import STOPPING_SHARE, NetworkFit, NetworkTask, fit_network
from signatura.learn.sources.cropping import CroppingSource
from signatura.learn.sources.embedding import DEFAULT_BACKBONE
from signatura.learn.steps import Cost, FitError, Labeller, Schema, SourceFit
from signatura.learn.training import INNER_FOLDS, Training
from signatura.measure.backbones import Backbone, libraries_of
from signatura.measure.blocks.images import ImageSchema
from signatura.measure.crops import Crop, Side, not_huge
from signatura.model.features import Features
from signatura.model.network import NetworkFeatures, network_features, stacked
from signatura.model.scorers import Linear
from signatura.nets.settings import UNTRAINED, Layout, Schedule, dimensions_of
from signatura.parallel import map_tasks
from signatura.problems import InputError
from signatura.prose import duration, series
from signatura.results.records import HeatMap, NetworkTraining
from signatura.study.spec import OneOrMany, Text

LONG_SECONDS = 3600
DEFAULT_CYCLE = 32


class Network(CroppingSource):
    trains_a_model = True
    has_details = True
    takes_classes = True
    knows_one_event = True

    backbone: Annotated[OneOrMany[Text], Field(min_length=1)] = (DEFAULT_BACKBONE,)
    """Of several, each training takes the one with the least loss on its stopping rows."""
    drop_early: bool = True
    """Drops the worse half of several backbones in each round. Otherwise all train to the end."""
    size: OneOrMany[Side] = ()
    """x, y and perhaps z; or one number for all."""
    separately: bool = False
    """A network for each image, in place of one that takes them as channels."""
    output: Literal["score", "features"] = "score"
    epochs: PositiveInt = 96
    cycle: PositiveInt | None = None
    """The epochs in which the learning rate decays to 0. By default 32, or a shorter `patience`."""
    patience: PositiveInt | None = 32
    batch_size: Annotated[int, Field(ge=2)] = 32
    learning_rate: Annotated[float, Field(gt=0)] = 0.01
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    weight_decay: Annotated[float, Field(ge=0)] = 1e-4
    gradient_limit: Annotated[float, Field(gt=0)] | None = 5
    """The largest norm of a gradient. Without one, a deep network's loss can rise in training."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2
    augment: bool = True
    """Flips and shifts the training images at random."""
    _starts: tuple[StartingPoint, ...] = PrivateAttr(())

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if len({dimensions_of(name) for name in self.backbone}) > 1:
            raise ValueError(
                "2D and 3D backbones cannot be in one list. Give each a model of its own."
            )
        count = dimensions_of(self.backbone[0])
        if len(self.size) not in (0, 1, count):
            raise ValueError(f"'{self.backbone[0]}' is {count}D, so `size` needs {count} numbers.")
        not_huge(self.shape)
        for name in set(self.backbone) & set(UNTRAINED) - {"small_2d", "small_3d", "shufflenet_3d"}:
            if min(self.shape) < 32 or ("vit" in name and np.remainder(self.shape, 16).any()):
                raise ValueError(f"'{name}' needs a `size` such as 32, 48, 64 or more.")
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pretrained(self) -> list[str]:
        """The digests of the weights. As a field, they are in the key of a cached fit."""
        return [start.pretrained.key for start in self._starts if start.pretrained]

    @property
    def shape(self) -> tuple[int, ...]:
        count = dimensions_of(self.backbone[0])
        size = self.size or {2: (224, 224), 3: (128, 128, 96)}[count]
        return (size * count)[:count][::-1]

    @property
    def schedule(self) -> Schedule:
        given = {each.name: getattr(self, each.name) for each in fields(Schedule)}
        # A training may stop once its patience is over, so the rate must have decayed by then.
        cycle = self.cycle or min(DEFAULT_CYCLE, self.patience or DEFAULT_CYCLE)
        return replace(Schedule(**given), cycle=min(cycle, self.epochs))

    @property
    def libraries(self) -> tuple[str, ...]:
        return tuple(library for name in self.backbone for library in libraries_of(name))

    def measurement(self, image: ImageSchema, schema: Schema) -> Crop:
        if image.geometry.dimensions < len(self.shape):
            raise InputError(
                f"'{self.backbone[0]}' takes volumes, and '{image.name}' is a picture."
            )
        return Crop(image=image.name, shape=self.shape, margin=self.margin_of(image))

    def bind(self, schema: Schema) -> Self:
        bound = super().bind(schema)
        bound._starts = tuple(self._start(name, schema) for name in dict.fromkeys(self.backbone))
        return bound

    def _start(self, name: str, schema: Schema) -> StartingPoint:
        channels = 1 if self.separately else len(self.image_names)
        if name in UNTRAINED:
            return StartingPoint(name, Layout(name, channels, self.shape), None)
        from signatura.nets.pretrained import fetch

        name, layout, weights = fetch(name, schema.folder, channels, self.shape)
        return StartingPoint(name, layout, Backbone.of(layout, weights))

    @property
    def _stacks(self) -> list[tuple[Crop, ...]]:
        crops = tuple(each for each in self._measurements if isinstance(each, Crop))
        return [(crop,) for crop in crops] if self.separately else [crops]

    def fit(self, training: Training, upstream: Mapping[str, Fit]) -> list[SourceFit]:
        (first, *others), parts = zip(
            *(self._train(crops, training) for crops in self._stacks), strict=True
        )
        record = NetworkTraining(
            networks=pd.concat([each.networks for each in parts], ignore_index=True),
            backbones=pd.concat([each.backbones for each in parts], ignore_index=True),
            curves=pd.concat([each.curves for each in parts], ignore_index=True),
            heat_maps=tuple(heat_map for each in parts for heat_map in each.heat_maps),
            whole_pictures=bool(self._whole),
        )
        return [replace(first, records=(record,)), *others]

    def _train(
        self, crops: tuple[Crop, ...], training: Training
    ) -> tuple[SourceFit, NetworkTraining]:
        label, folds = "+".join(crop.image for crop in crops), training.folds()
        x, seen = stacked(crops, training.dataset)
        left_out = [None, *np.unique(folds).tolist()]
        tasks = [NetworkTask(self._starts, self.schedule, x, seen, training, f) for f in left_out]
        done = map_tasks(fit_network, tasks, jobs=training.jobs, title=f"Training on {label}")
        fits = {fold: each for fold, each in zip(left_out, done, strict=True) if each}
        if len(fits) < len(tasks) or (backbone := fits[None].backbone) is None:
            raise FitError("the network's training diverged. Lower its `learning_rate`.")

        final, scores, names = fits[None], _cross_fitted(fits, folds), self._names
        head, relearned = final.head, {}
        if self.output == "score":
            places = tuple(range(len(head.column_names) or 1))
            made = NetworkFeatures(crops=crops, backbone=backbone, head=head, places=places)
            features = Features.of(scores.reshape(len(scores), -1), made.outputs)
        else:
            places = tuple(range(final.pooled.shape[1]))
            made = NetworkFeatures(crops=crops, backbone=backbone, head=None, places=places)
            features = self._pooled(final, crops)
            # The features of two trainings do not line up, so they cannot be put in one table.
            relearned = {f: self._pooled(each, crops) for f, each in fits.items() if f is not None}
        notes = [
            f"{name} diverged on {label}, and was left out of the choice."
            for name, standing in zip(names, final.standings, strict=False)
            if standing.scores is None
        ]
        unseen = performance(scores, training)
        if unseen["concordance"] <= 0.5:
            notes.append(
                f"The network on {label} did no better than chance for training patients whom it "
                f"had not seen (concordance {unseen['concordance']:.2f})."
            )
        maps: Iterable[HeatMap] = ()
        # A heat map explains one score. It is shared, which a whole picture must never be.
        if isinstance(head, Linear) and not any(crop.image in self._whole for crop in crops):
            weights, dataset = head.coefficients, training.dataset
            maps = heat_maps(label, crops, backbone, weights, dataset, final.scores)
        record = NetworkTraining(
            networks=pd.DataFrame([{"backbone": names[final.winner], **unseen, "network": label}]),
            backbones=backbone_table(names, fits, training).assign(network=label),
            curves=curve_table(fits).assign(network=label),
            heat_maps=tuple(maps),
        )
        return SourceFit(made, features, relearned=relearned, notes=tuple(notes)), record

    @property
    def _names(self) -> list[str]:
        return [start.name for start in self._starts]

    def _pooled(self, fit: NetworkFit, crops: tuple[Crop, ...]) -> Features:
        architecture = self._starts[fit.winner].layout.architecture
        images, places = [crop.image for crop in crops], range(fit.pooled.shape[1])
        return Features.of(fit.pooled, network_features(images, architecture, places))

    def cost(self, training: Training, splits: int) -> Cost:
        from signatura.nets.training import seconds_per_row

        timed = [seconds_per_row(start.layout, self.schedule) for start in self._starts]
        seconds, device = [each for each, _ in timed], timed[0][1]
        # A row that only stops the training is not propagated back, and costs about a third.
        rows = len(training) * (1 - (2 / 3 / STOPPING_SHARE if self.patience else 0))
        # Any backbone may win, so the slowest are taken to last longest.
        epochs = self.schedule.epochs_by_rank(len(seconds))
        per_row = float(np.dot(sorted(seconds, reverse=True), epochs))
        networks = splits * len(self._stacks)
        trainings = networks * (1 + INNER_FOLDS)
        # The inner trainings each leave out one fold.
        total = networks * INNER_FOLDS * rows * per_row
        # Each trained network then scores every row.
        total += trainings * len(training) * max(seconds) / 3
        where = "one core" if device == "cpu" else f"the GPU ({device})"
        estimate = (
            f"{trainings:,} trainings of up to {self.epochs:,} epochs "
            f"take up to about {duration(total)} on {where}."
        )
        cheaper = [self._cheaper(splits)] if total > LONG_SECONDS else []
        return Cost(total, (estimate, *cheaper, *self._undecayed()))

    def _undecayed(self) -> Iterator[str]:
        # A quarter into its cycle, the rate has fallen by 15%.
        if self.patience and self.schedule.cycle >= 4 * self.patience:
            yield (
                f"With `cycle: {self.cycle}` a training may stop before its learning rate has "
                f"decayed. Write `cycle: {self.patience}`, or `patience: null`."
            )

    def _cheaper(self, splits: int) -> str:
        half = [max(32, side // 32 * 16) for side in self.shape[::-1]]
        helps = {
            f"`size: {half}`": max(self.shape) > 32,
            "fewer `epochs`": True,
            "`validation: {holdout: 0.3}`": splits > 1,
            "one `backbone`": len(self._starts) > 1,
        }
        small = "`backbone: small_3d`" if len(self.shape) == 3 else "`embedding`, which is frozen"
        return f"Cheaper: {', '.join(way for way in helps if helps[way])}, or {small}."

    def summary(self, label: Labeller) -> str:
        names = series(self._names)
        chosen = f"the best of {names}" if self._starts[1:] else names
        gives = "cross-fitted score" if self.output == "score" else "deep features"
        each = "each of " if self.separately and self.image_names[1:] else ""
        images = series(self.image_names)
        return f"the {gives} of a neural network ({chosen}) trained on {each}{images}"

    def describe(self) -> str:
        names = [
            f"{start.name} from {'pretrained' if start.pretrained else 'random'} weights"
            for start in self._starts
        ]
        chosen = series(names)
        if len(names) > 1:
            chosen = f"the best of {chosen}"
        images = series(self.image_names)
        if len(self.image_names) > 1:
            images = f"each of {images}" if self.separately else f"{images} as channels"
        stopping = (
            f"; the epoch with the least loss on an inner fifth of the patients was kept, with a "
            f"patience of {self.patience}"
        )
        again = "chosen and trained" if names[1:] else "trained"
        repeated = f"; {again} again without each of {INNER_FOLDS} inner folds"
        augmentation = "random flips and crops" if self.augment else "no augmentation"
        limit = self.gradient_limit
        clipping = f"; gradients clipped to a norm of {limit:g}" if limit else ""
        return (
            f"the {'cross-fitted score' if self.output == 'score' else 'pooled features'} of a "
            f"network ({chosen}) trained on {images} ({self.crop_in_words()}, "
            f"resized to {' × '.join(map(str, self.shape[::-1]))} and z-scored; "
            f"{augmentation}; dropout {self.dropout:g}; SGD with momentum "
            f"{self.momentum:g}, weight decay {self.weight_decay:g} and batches of up to "
            f"{self.batch_size}{clipping}; cosine annealing from {self.learning_rate:g} in "
            f"cycles of {self.schedule.cycle} epochs, for up to {self.epochs}"
            f"{stopping if self.patience else ''}{self._choice_in_words()}{repeated})"
        )

    def _choice_in_words(self) -> str:
        if not (rounds := self.schedule.rounds(len(self._starts))):
            return ""
        compared = (
            "; the backbones were compared by their least loss on an inner fifth of the patients"
        )
        again = (
            "" if self.patience else "; the best was then trained again, with that fifth included"
        )
        if not self.drop_early:
            return f"{compared}, at the end of their training{again}"
        kept = series(f"{count} after epoch {epoch}" for epoch, count in dict(rounds).items())
        return f"{compared}, and successive halving kept {kept}{again}"


def _cross_fitted(fits: Mapping[int | None, NetworkFit], folds: Ints) -> Floats:
    """Returns each row's score by the network that never saw its fold."""
    return np.array([fits[fold].scores[row] for row, fold in enumerate(folds.tolist())])
