"""Proposes which thumbnails show one picture, and how they lie on each other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from signatura.arrays import Floats

Plane = NDArray[np.float32]

KEYPOINTS = 32
BLUR = 1.5
PATCH = np.arange(-8, 9, 3.2)
"""A patch is sampled at these distances from its keypoint, in pixels of the thumbnail."""
MARGIN = 12
CANDIDATES = 3
TEMPERATURE = 0.03
"""A patch that correlates this much better with a keypoint gets e times as much of its vote."""
SCALES = np.geomspace(0.75, 1 / 0.75, 13)
TOLERANCE = 1.5
LEAST_SUPPORT = 4
"""About this many keypoints must agree on a scale and a shift, within `TOLERANCE` pixels."""


class Keypoints(NamedTuple):
    places: Floats
    """Shape (y and x, keypoint), measured from the centre of the thumbnail."""
    patches: Plane
    """Shape (keypoint, sample), each of length 1, or 0 where there were too few keypoints."""

    def mirrored(self) -> "Keypoints":
        patches = self.patches.reshape(KEYPOINTS, len(PATCH), -1)[..., ::-1]
        return Keypoints(self.places * [[1], [-1]], patches.reshape(KEYPOINTS, -1))


class Proposal(NamedTuple):
    """A place p in the later picture, mirrored if need be, is `scale * p + shift` in the other."""

    earlier: int
    later: int
    mirrored: bool
    scale: Floats
    shift: Floats


def propose(thumbnails: Sequence[Plane]) -> Iterator[Proposal]:
    """Yields, for each thumbnail, the few earlier ones that have its keypoints in its layout."""
    found = list(map(_keypoints, thumbnails))
    patches = np.array([each.patches.T for each in found]).T.copy()
    for later in range(1, len(found)):
        views = found[later], found[later].mirrored()
        own = np.vstack([view.patches for view in views])
        best = np.full((len(own), later), -1, np.float32)
        for others in patches:
            np.maximum(best, own @ others[:, :later], out=best)
        # Each keypoint has one vote, so the lettering that many pictures share favours none.
        shares = special.softmax(np.hstack(np.split(best, 2)) / TEMPERATURE, axis=1)
        for choice in np.argsort(-shares.sum(axis=0), kind="stable")[:CANDIDATES]:
            side, earlier = divmod(int(choice), later)
            if layout := _layout(views[side], found[earlier]):
                yield Proposal(earlier, later, bool(side), *layout)


def band_pass(picture: Plane, blur: float) -> Plane:
    """Returns the detail of about this size in pixels, as a difference of Gaussians."""
    fine, coarse = (ndimage.gaussian_filter(picture, width) for width in (blur, 2 * blur))
    return np.asarray(fine - coarse)


def _keypoints(thumbnail: Plane) -> Keypoints:
    """Returns the clearest blobs, by the determinant of the Hessian, which is 0 along an edge."""
    detail = band_pass(thumbnail, BLUR)
    # Even contrast keeps bright marks from taking all the keypoints.
    detail /= np.sqrt(ndimage.gaussian_filter(detail**2, 3 * BLUR)) + 0.5
    (yy, yx), (_, xx) = map(np.gradient, np.gradient(detail))
    strength = yy * xx - yx**2
    strength[strength < ndimage.maximum_filter(strength, 5)] = 0
    inner = strength[MARGIN:-MARGIN, MARGIN:-MARGIN]
    strongest = np.argsort(-inner, axis=None, kind="stable")[:KEYPOINTS]
    y, x = np.array(np.unravel_index(strongest, inner.shape)) + MARGIN
    grid = np.broadcast_arrays(y[:, None, None] + PATCH[:, None], x[:, None, None] + PATCH)
    patches = ndimage.map_coordinates(detail, grid, order=1).reshape(KEYPOINTS, -1)
    patches[strength[y, x] <= 0] = 0
    patches /= np.maximum(np.linalg.norm(patches, axis=1, keepdims=True), 1e-3)
    return Keypoints(np.array([y, x]) - (len(thumbnail) - 1) / 2, patches)


def _layout(own: Keypoints, other: Keypoints) -> tuple[Floats, Floats] | None:
    """Returns the scale and shift of each axis that most matched keypoints agree on, if any."""
    matches = other.places[:, (own.patches @ other.patches.T).argmax(axis=1)]
    shifts = (matches[:, None] - SCALES[:, None] * own.places[:, None]).astype(np.float32)
    gaps = (shifts[..., None] - shifts[..., None, :]) / TOLERANCE
    down, across = np.maximum(1 - gaps**2 / 4, 0)
    support = down.transpose(1, 0, 2) @ across.transpose(1, 2, 0)
    if support.max() < LEAST_SUPPORT:
        return None
    anchor, y, x = np.unravel_index(support.argmax(), support.shape)
    weights = down[y, anchor] * across[x, anchor]
    return SCALES[[y, x]], np.average(shifts[[0, 1], [y, x]], axis=1, weights=weights)
