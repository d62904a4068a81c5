"""The kinds of input that a `Dataset` can hold, in the order in which they are loaded."""

from typing import Any

from signatura.measure.blocks.base import InputBlock
from signatura.measure.blocks.columns import ColumnBlock
from signatura.measure.blocks.expression import ExpressionBlock
from signatura.measure.blocks.images import ImageBlock

__all__ = ["BLOCKS", "ColumnBlock", "ExpressionBlock", "ImageBlock", "InputBlock"]

BLOCKS: dict[str, type[InputBlock[Any]]] = {
    each.kind: each for each in (ColumnBlock, ImageBlock, ExpressionBlock)
}
