"""The scorer of a small fully connected network."""

from typing import Self

import numpy as np
from pydantic import model_validator

from signatura.arrays import Floats
from signatura.model.scaling import ScaledScorer, check_shape, row_dots
from signatura.parts import Array


class Perceptron(ScaledScorer):
    """Layers with ReLU between them. The score is the last unit, before any sigmoid."""

    kind = "perceptron"

    weights: tuple[Array, ...]
    """For each layer, its units by its inputs."""
    biases: tuple[Array, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        inputs = self.scaling.width
        for weights, biases in zip(self.weights, self.biases, strict=True):
            check_shape(biases, max(biases.size, 1))
            check_shape(weights, biases.size, inputs)
            inputs = biases.size
        if inputs != 1:
            raise ValueError("the network does not end in one unit")
        return self

    def of_z(self, z: Floats) -> Floats:
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            inputs = np.maximum(z, 0) if layer else z
            z = np.column_stack([row_dots(inputs, unit) for unit in weights]) + biases
        return z[:, 0]
