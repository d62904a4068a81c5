"""The old view of a whole cohort's dataset, until its last users have moved."""

from typing import TYPE_CHECKING

from signatura.measure.blocks import ExpressionBlock, ImageBlock

if TYPE_CHECKING:
    from signatura.measure.dataset import Dataset


class Records:
    def __init__(self, whole: "Dataset") -> None:
        self.ids, self.patient_ids = whole.row_ids, whole.patient_ids
        self.per_patient, self.centre = whole.pooling, whole.columns.centre
        self.columns, self.number_position = whole.columns.categories, whole.columns.positions
        self.levels = {name: each.cells for name, each in self.columns.items()}
        self.scans = whole.block(ImageBlock).found if ImageBlock in whole else {}
        has = ExpressionBlock in whole
        self.expression = whole.block(ExpressionBlock).samples if has else None
