"""Volume and area of the marching-cubes mesh, from how often and where each case of cube occurs."""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Floats

# The classic cases of "Marching cubes: a high resolution 3D surface construction algorithm", cut
# into triangles as PyRadiomics cuts them. One word for each of cases 1 to 127, three letters a
# triangle; a to l are the midpoints of the cube's edges in rising (z, y, x) order. Case 255 - n
# is case n facing the other way.
_CASES = """
    aeb cfa cebcfe gdb gdaaeg cfagdb gdccfgfeg cdh aebcdh fdhadf debdhehfe bhcghb hcaaehegh
    fabbgfghf fehghe ije aibijb cfaije cficijcjb ijegdb gijgdidai cfaijegdb ijgfiggdfcfd cdhije
    bijbaicdh fdhfadije dhfdfjdjbijf bhcghbije ghccigcaiijg ijefabbgfghf ijgigffgh fki fkiaeb
    akiack ekiebkbck fkigdb gdaaegfki akiackgdb dckdkegdekie cdhfki aebcdhfki dhkkiddia
    dhkbdkbkiebi bhcghbfki kifhcaaehegh kiakaghkggab kiehkeghe jefkjf bafkbfbkj jeaacjjck ckjcjb
    kjfjefgdb kjffjddafgdj gdbacecjeckj dcgcjgckj jefkjfcdh cdhbafbfkbkj adeedkekjdhk dhkdkbbkj
    jefkjfbhcghb kjakafjgahcagha ghaabghkaajekja ghkkjg gjl ejalajgbaalg cfagjl lfeejlflcblglbc
    bjdjld ejalajdal fldfdcfjlfabfbj ldcelcfecejl cdggjcclhjlc hjljhcejcecabdg jadjdgjfahjljhf
    bdghjlhejhfe hjljhcbjc hjljhcejceca hjljhahfabja hjlhejhfe ilegel gbllbaail gecceaclgficcil
    ilfflbfbcblg dbeideldi idaldi ficidcildbea ficidcild cilhcleiccdggec bdghcaalhail
    adggeafihhil bdgfihhil becelcilehcl hcaalhail fihhilbea fihhil fklgflfjifgj ejigbllbaklafka
    gcklgkgacgjigia ejigblbklbck fbjfjifdblfkfld ejiklflaflda biabjiklcldc ejiklcldc
    gjigiffdgdfchkl afcbdgejihkl jigidgiadhkl bdgejihkl ifcjicbjchkl afcejihkl biabjihkl ejihkl
    fklgflefg gbllbaklafka geakgackalgk gblbklbck efkdekldkdbe klflaflda klcldcbea klcldc
    cdggfcgefhkl afcbdghkl adggeahkl bdghkl becefchkl afchkl beahkl hkl
"""


@cache
def _triangles() -> tuple[Floats, Floats]:
    """Each case's first corners and area vectors, as (case, triangle, axis) in a unit cube."""
    midpoints = np.array([p for p in product((0, 0.5, 1), repeat=3) if p.count(0.5) == 1])
    corners = np.zeros((256, 5, 3, 3))
    for case, word in enumerate(_CASES.split(), start=1):
        triangles = midpoints[[ord(letter) - ord("a") for letter in word]].reshape(-1, 3, 3)
        corners[case, : len(triangles)] = triangles
        corners[255 - case, : len(triangles)] = triangles[:, ::-1]
    a, b, c = np.moveaxis(corners, 2, 0)
    return a, np.cross(b - a, c - a) / 2


def mesh_volume_and_area(cases: NDArray[np.uint8], spacing: Floats) -> tuple[float, float]:
    """Returns the mesh's volume and area. `cases` holds the marching-cubes case of each cube."""
    corners, normals = _triangles()
    surface = np.flatnonzero((cases > 0) & (cases < 255))
    kinds = cases.ravel()[surface]
    counts = np.bincount(kinds, minlength=256)
    places = [np.bincount(kinds, along, 256) for along in np.unravel_index(surface, cases.shape)]
    moments = counts[:, None, None] * corners + np.transpose(places)[:, None, :]
    areas = np.linalg.norm(normals / spacing, axis=2).sum(axis=1)
    return (moments * normals).sum() / 3 * spacing.prod(), counts @ areas * spacing.prod()
