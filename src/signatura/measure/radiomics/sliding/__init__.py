"""Texture in a sliding window, where each slab (cross-section) is processed only once.

The kernels fill the same matrices as for a lesion, and hand them to the same formulas.
"""

import numpy as np

from signatura.arrays import Floats
from signatura.measure.radiomics.features.binning import Levels
from signatura.measure.radiomics.names import columns
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.measure.radiomics.sliding.pairs import pairs_and_runs, tally_of
from signatura.measure.radiomics.sliding.strips import Strip, Windows
from signatura.measure.radiomics.sliding.tones import tones
from signatura.measure.radiomics.sliding.zones import zones

_MOST_LEVELS, _WIDEST = 255, 7
"""Beyond these, the table of pairs grows too large, and a slab no longer fits in a word."""


class SlidingTexture:
    """Computes those chosen `classes` of features for which these settings allow sliding."""

    def __init__(self, windows: Windows, levels: Levels, settings: RadiomicsSettings) -> None:
        names, self._ibsi, self._top = settings.intensity_features, settings.ibsi, int(levels.max())
        # A slab's voxels, numbered as if each of its rows had an empty place at its end.
        across = (windows.width + 1) ** np.arange(len(windows.strides) - 1)[::-1]
        self._slots = ((windows.slab + windows.width // 2) @ across).astype(np.uint32)
        small = windows.width <= _WIDEST and self._top <= _MOST_LEVELS
        self.classes = columns(names).keys() & {"glcm", "glrlm", "glszm", "ngtdm"}
        if not small or settings.weighting or settings.distances != (1,):
            self.classes = set()
        if "glcm_MCC" in names:
            self.classes -= {"glcm"}
        self._by_level = any(name.startswith("glrlm") and "GrayLevel" in name for name in names)
        if self.classes & {"glcm", "glrlm"}:
            self._tally = tally_of(windows, levels, self._top)

    def __call__(self, strip: Strip) -> dict[str, Floats]:
        """Returns an array (windows, features) for each class."""
        found, pairs, runs = {}, "glcm" in self.classes, "glrlm" in self.classes
        if pairs or runs:
            found["glcm"], found["glrlm"] = pairs_and_runs(
                strip, self._tally, self._ibsi, pairs, runs, self._by_level
            )
        if "glszm" in self.classes:
            found["glszm"] = zones(strip, self._slots, self._top)
        if "ngtdm" in self.classes:
            found["ngtdm"] = tones(strip, self._slots, self._top, self._ibsi)
        return {name: found[name] for name in self.classes}
