"""Converts what an earlier format stored differently, before the JSON is validated."""

from typing import Any


def migrated(content: Any, version: int) -> Any:
    """Returns a stored model's content in the current format. Damage is left to validation."""
    if version == 1 and isinstance(content, dict):
        return _with_input_formats(content)
    return content


def _with_input_formats(model: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has a key of its own for each kind of input."""
    model = dict(model)
    formats = [{"kind": "images", "images": model.pop("images", None)}]
    if (assay := model.pop("assay", None)) is not None:
        formats.append({"kind": "expression", "assay": assay})
    return model | {"formats": formats}
