"""Checks `convention: ibsi` against the standard's reference values and response maps.

python benchmarks/radiomics_ibsi.py
"""

import re
import sys

import numpy as np
import pandas as pd
from radiomics_cases import DATA, read_volume

from signatura.measure.radiomics import RadiomicsSettings, extract_features
from signatura.measure.radiomics.filters import filtered
from signatura.measure.radiomics.names import FEATURES
from signatura.measure.radiomics.prepare import opened

# IBSI's tags, in the order of our features; a dash where the standard has no such feature.
_TAGS = {
    "shape": """morph: volume vol_approx area_mesh av sphericity comp_1 comp_2 sph_dispr diam - - -
        pca_maj_axis pca_min_axis pca_least_axis pca_elongation pca_flatness""",
    "firstorder": """stat: min p10 median p90 max iqr range mean var - skew kurt mad rmad energy -
        rms entropy uniformity""",
    "glcm": """cm: auto_corr energy joint_entr joint_max joint_avg joint_var corr sum_avg
        sum_entr clust_tend clust_shade clust_prom contrast diff_avg diff_var diff_entr inv_diff
        inv_diff_norm inv_diff_mom inv_diff_mom_norm inv_var info_corr1 info_corr2 -""",
    "gldm": """ngl: lde hde lgce hgce ldlge ldhge hdlge hdhge gl_var dc_var dc_entr dcnu dcnu_norm
        glnu""",
    "glrlm": """rlm: sre lre lgre hgre srlge srhge lrlge lrhge gl_var rl_var rl_entr rlnu rlnu_norm
        glnu glnu_norm r_perc""",
    "glszm": """szm: sze lze lgze hgze szlge szhge lzlge lzhge gl_var zs_var zs_entr zsnu zsnu_norm
        glnu glnu_norm z_perc""",
    "ngtdm": "ngt: coarseness contrast busyness complexity strength",
}
TAGS = {
    name: f"{words.split(':')[0]}_{tag}".replace("stat_ent", "ih_ent").replace("stat_un", "ih_un")
    for family, words in _TAGS.items()
    for name, tag in zip(FEATURES[family], words.split()[1:], strict=True)
    if tag != "-"
}
_LINEAR = {"interpolator": "linear"}
_OUTLIERS = {"resegment": [-3, 3], "resegment_mode": "sigma"}
CONFIGURATIONS = {
    "digital_phantom": {"bin_width": 1},
    "A": {"bin_width": 25, "resegment": [-500, 400]},
    "B": {"bin_count": 32, "resegment": [-500, 400], "resample": [2, 2, 0], **_LINEAR},
    "C": {"bin_width": 25, "resegment": [-1000, 400], "resample": 2, **_LINEAR},
    "D": {"bin_count": 32, **_OUTLIERS, "resample": 2, **_LINEAR},
}
_BY_SLICE = {"force_2d": True, "average_slices": True}
AGGREGATIONS = {
    ("", "_3D", "_3D_avg"): {},
    ("_3D_comb",): {"weighting": "equal"},
    ("_2D", "_2D_avg"): _BY_SLICE,
    ("_2D_comb",): {"weighting": "equal", **_BY_SLICE},
    ("_2_5D", "_2_5D_avg"): {"force_2d": True},
    ("_2_5D_comb",): {"force_2d": True, "weighting": "equal"},
}


def _settings(**keys):
    return RadiomicsSettings(convention="ibsi", **keys).resolved(None, 3)


def _phantom(name):
    image, spacing = read_volume(DATA / "ibsi1" / f"{name}_image.nii.gz")
    return image, read_volume(DATA / "ibsi1" / f"{name}_mask.nii.gz")[0] > 0, spacing


def _judged(reference, found):
    """The standard prints three digits, so a value that rounds to the printed one passes too."""
    table = reference.dropna(subset="value").assign(ours=reference.tag.map(found))
    rounded = table.ours.map(lambda value: float(f"{value:.3g}"))
    gap = np.minimum((table.ours - table.value).abs(), (rounded - table.value).abs())
    return table.assign(passed=gap <= table.tolerance.fillna(0) * (1 + 1e-9))


def feature_table(configuration):
    """Each reference value of IBSI 1, with ours (NaN if we lack it) and whether that passed."""
    reference = pd.read_csv(DATA / "ibsi1" / "reference_values.csv")
    reference = reference[
        (reference.config == configuration) & ~reference.family.str.startswith("Diagnostics")
    ]
    case = _phantom("ct_phantom" if len(configuration) == 1 else configuration)
    found = {}
    for suffixes, keys in AGGREGATIONS.items():
        if reference.tag.str.endswith(suffixes).any():
            settings = _settings(features=list(TAGS), **CONFIGURATIONS[configuration], **keys)
            values = extract_features(*case, settings).values
            found |= {t + s: values[f"original_{n}"] for n, t in TAGS.items() for s in suffixes}
    return _judged(reference, found)


def _wavelet(wavelet, level, invariant):
    return {"name": "wavelet", "wavelet": wavelet, "level": level, "rotation_invariant": invariant}


def response_table():
    """The LoG and wavelet tests of IBSI 2's first phase, with our largest error in each."""
    tests = pd.read_csv(DATA / "ibsi2" / "phase1_tests.csv")
    tests = tests[tests["filter"].isin(["LoG", "undecimated wavelet"])]
    errors = []
    for test in tests.itertuples():
        if test.filter == "LoG":
            chosen, wanted = {"log": {"sigma": int(test.parameters.split()[1])}}, "3D"
        else:
            wavelet, wanted, level = re.split("; ", test.parameters)[:3]
            chosen = _wavelet(wavelet, int(level[-1]), "invariant" in test.parameters)
        settings = _settings(
            filters=[chosen], padding=test.padding, force_2d=test.dimension == "2D"
        )
        image, spacing = read_volume(DATA / "ibsi2" / "phantoms" / f"{test.phantom}.nii.gz")
        scan, region = opened(image, np.ones(image.shape, bool), spacing, settings)
        (chosen,) = settings.filters
        images = zip(chosen.images(3), filtered(scan, region, chosen, settings), strict=True)
        ours = [voxels for name, voxels in images if name.endswith(wanted)][-1]
        errors.append(np.abs(ours - read_volume(DATA / "ibsi2" / test.file)[0].ravel()).max())
    return tests.assign(ours=errors, passed=errors <= tests.tolerance)


def filtered_feature_table():
    """IBSI 2's second phase: statistics of the CT, unfiltered and after LoG and wavelets."""
    reference = pd.read_csv(DATA / "ibsi2" / "phase2_reference_values.csv")
    tables, case = [], _phantom("ct_phantom")
    for letter, keys, bands in (
        ("A", {"force_2d": True}, ("LH", "HH")),
        ("B", {"resample": 1}, ("LLH", "HHH")),
    ):
        filters = ["original", {"log": {"sigma": 1.5}}, _wavelet("db3", 2, True)]
        settings = _settings(
            filters=filters, features="firstorder", resegment=[-1000, 400], bin_count=32, **keys
        )
        values = extract_features(*case, settings).values
        images = {
            1: "original",
            3: "log-sigma-1-5-mm-3D",
            6: f"wavelet-{bands[0]}",
            7: f"wavelet2-{bands[1]}",
        }
        for number, image in images.items():
            found = {tag: values.get(f"{image}_{name}") for name, tag in TAGS.items()}
            tables.append(_judged(reference[reference.config == f"{number}.{letter}"], found))
    return pd.concat(tables)


def main():
    tables = {f"IBSI 1, {name}": feature_table(name) for name in CONFIGURATIONS}
    tables |= {"IBSI 2, maps": response_table(), "IBSI 2, features": filtered_feature_table()}
    failed = False
    for name, table in tables.items():
        computed = table.dropna(subset="ours")
        print(f"{name}: {computed.passed.sum()} of {len(computed)} pass; {len(table)} listed")
        if not computed.passed.all():
            failed = True
            shown = computed.columns.intersection(
                ["config", "test", "tag", "value", "tolerance", "ours"]
            )
            print(computed.loc[~computed.passed, shown].to_string(index=False))
    return failed


if __name__ == "__main__":
    sys.exit(main())
