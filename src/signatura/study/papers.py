"""The recipes whose papers need a GPU, and the settings with which each finishes without one."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Paper:
    title: str
    overnight: Mapping[str, object]
    """The values that take the place of the paper's, by their paths in the recipe."""


PAPERS = {
    "pet-habitats": Paper(
        "Prediction of MYC/BCL-2 co-expression in diffuse large B-cell lymphoma using a multimodal "
        "fusion model: a retrospective study based on PET/CT habitat radiomics and deep learning",
        {
            # An eighth of the voxels, and still finer than those of a clinical PET.
            "signatures.habitat.habitats.resample": 2,
            # The paper's lightest network, and one that is small enough for a few hundred patients.
            "signatures.deep.network.backbone": ["shufflenet_3d", "small_3d"],
            "signatures.deep.network.size": [64, 64, 48],
            "signatures.deep.network.epochs": 60,
            "signatures.deep.network.cycle": 30,
            "signatures.deep.network.patience": 30,
            "signatures.deep.network.augment": True,
        },
    ),
    "ultrasound-survival": Paper(
        "Multi-Modal Ultrasound-Based Prognostic Model for Diffuse Large B-Cell Lymphoma with "
        "Predominantly Superficial Lymph Node Involvement",
        # The same pretrained network, for the first of the paper's three cycles.
        {"signatures.deep.network.size": 128, "signatures.deep.network.epochs": 32},
    ),
}
