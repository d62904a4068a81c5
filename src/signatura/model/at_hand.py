"""The old name of a dataset, until its last user has moved."""

from signatura.measure.dataset import Dataset

InputsAtHand = Dataset
