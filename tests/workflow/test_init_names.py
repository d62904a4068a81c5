"""What `init` makes of the names of outcomes' columns, and of the files of several images."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import signatura
from signatura.study.file import read_yaml
from signatura.study.undecided import is_undecided


def drafted(folder, times=(), flags=(), recipe="basic", patients=40):
    rng = np.random.default_rng(0)
    sheet = {"Case": [f"P{n:02}" for n in range(patients)], "Age": rng.integers(30, 80, patients)}
    sheet |= {name: rng.uniform(1, 60, patients).round(1) for name in times}
    sheet |= {name: rng.permutation(patients) % 2 for name in flags}
    pd.DataFrame(sheet).to_csv(folder / "sheet.csv", index=False)
    options = {"settings": "overnight"} if recipe != "basic" else {}
    signatura.init(folder / "sheet.csv", folder / "study.yaml", recipe=recipe, **options)
    return read_yaml(folder / "study.yaml")


OVERALL = {"os": ("Overall survival (months)", "Death")}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "outcomes",
    [
        {"efs": ("Event-free survival (months)", "Event")} | OVERALL,
        {"mfs": ("Metastasis-free survival (months)", "MFS event")} | OVERALL,
        {"dss": ("DSS (months)", "Died of disease")} | OVERALL,
        {"rfs": ("无复发生存时间(月)", "是否复发"), "pfs": ("无进展生存时间(月)", "是否进展")},
        {"PFS1": ("PFS1 months", "PFS1 event"), "PFS2": ("PFS2 months", "PFS2 event")},
        {"pfs": ("Progression-free survival, days", "Progression")} | OVERALL,
        {"transplant-free_survival": ("Transplant-free survival days", "Event")} | OVERALL,
        {"disease-specific_survival": ("Disease-specific survival", "Cancer death")} | OVERALL,
        {"dfs": ("无病生存时间(月)", "复发"), "os": ("总生存时间(月)", "死亡")},
        {"pfs": ("Progressionsfreies Überleben (Monate)", "Progress")},
        {"PFS2": ("PFS2 months", "PFS2 event"), "pfs": ("PFS months", "PFS event")},
        {"cancer_death": ("OS months", "Cancer death")},
        {"os": ("OS months", "Death from any cause")},
        {"dss": ("DSS months", "Cancer death")},
        {"local_recurrence": ("Months to local recurrence", "Local recurrence")},
    ],
    ids=lambda outcomes: next(iter(outcomes)),
)
def test_an_endpoint_gets_its_own_columns_and_a_name_that_is_true(tmp_path, outcomes, step):
    times, events = zip(*outcomes.values(), strict=True)
    found = drafted(tmp_path, times[::step], events)["outcomes"]
    assert {name: (each["time"], each["event"]) for name, each in found.items()} == outcomes


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("time", "event", "other"),
    [
        ("Survival months", "Death", "Cancer death"),
        ("CSS months", "Cancer death", "Death"),
        ("OS months", "Death", "OS5"),
        ("Disease-free survival (months)", "Relapse", "Disease"),
        ("Progression-free survival (months)", "PFS event", "Progression"),
    ],
)
def test_a_time_takes_the_event_that_it_names(tmp_path, time, event, other, step):
    [found] = drafted(tmp_path, [time], [event, other][::step])["outcomes"].values()
    assert found["event"] == event


@pytest.mark.parametrize(
    ("time", "events"),
    [
        ("Follow-up months", ["Cardiac death", "All-cause mortality"]),
        ("Follow-up months", ["Died of disease", "Died of other causes"]),
        ("RFS months", ["Early recurrence", "Recurrence"]),
        ("Treatment-free survival months", ["Treatment", "Event"]),
        ("DMFS months", ["Distant metastasis"]),
    ],
)
def test_an_event_that_the_names_leave_open_is_asked(tmp_path, time, events):
    found = drafted(tmp_path, [time], events)["outcomes"].values()
    [question] = [each["event"] for each in found if each.get("time") == time]
    assert is_undecided(question)
    assert all(name in question for name in events)


@pytest.mark.parametrize(("flag", "asked"), [("无复发", 1), ("Rezidivfrei", 1), ("有无复发", 0)])
def test_a_flag_of_no_event_is_not_taken_for_the_event(tmp_path, flag, asked):
    assert ("positive" in drafted(tmp_path, ["RFS months"], [flag])["outcomes"]["rfs"]) == asked


@pytest.mark.parametrize(
    "labels",
    [
        {"pCR": "pCR", "response": "RESPONSE (0 = no, 1 = yes)"},
        {"response_6_m": "Response 6 m", "response_1.5_y": "Response 1.5 y"},
        {"response_<50%": "Response <50%", "response_>50%": "Response >50%"},
        {"response": "Response (1 = CR)", "Response (1 = PR)": "Response (1 = PR)"},
    ],
)
def test_a_label_keeps_what_its_header_says(tmp_path, labels):
    found = drafted(tmp_path, flags=labels.values())["outcomes"]
    assert {name: each["label"] for name, each in found.items()} == labels


def test_early_progression_is_no_predictor(tmp_path):
    study = drafted(tmp_path, ["OS months"], ["Death", "POD24"])
    assert study["signatures"]["clinical"]["columns"] == ["Age"]


def images_of(folder, endings):
    (folder / "scans").mkdir()
    for number in range(12):
        for ending in endings:
            Image.new("L", (8, 8)).save(folder / f"scans/P{number:02}{ending}.png")
    study = drafted(folder, ["OS months"], ["Death"], "ultrasound-survival", patients=12)
    return study["cohort"]["images"]


def ending_of(pattern):
    return None if is_undecided(pattern) else pattern.removeprefix("scans/{Case}")[:-4]


def masks_of(folder, masks, others=()):
    images = images_of(folder, {*masks, *filter(None, masks.values()), *others}).values()
    return {ending_of(each["image"]): ending_of(each["mask"]) for each in images}


@pytest.mark.parametrize(
    "masks",
    [
        {"_US": "_US_mask", "_US_CDFI": "_US_CDFI_mask", "_US_SWE": "_US_SWE_mask"},
        {"": "_mask", "_CDFI": "_CDFI_mask", "_SWE": None},
        {"_US": "_mask", "_CDFI": "_CDFI_mask"},
        {"_US": "_mask", "_CDFI": "_mask", "_SWE": "_mask"},
        {"_US": "_US_mask", "_CDFI": "_CDFImask", "_SWE": "_SWEmask"},
        {"_B": "_mask_Bmode", "_CDFI": "_mask_Doppler", "_SWE": "_mask_Elasto"},
        {"_B": "_B_mask", "_Doppler": "_Doppler_mask", "_Power_Doppler": "_Power_Doppler_mask"},
        {"_B": "_B_mask", "_Doppler": "_Doppler_mask", "_Power_Doppler": None},
        {"_2D": "_2D_mask", "_2D-SWE": "_2D-SWE_mask", "_CFM": "_CFM_mask"},
    ],
)
def test_an_image_gets_its_own_mask_and_never_that_of_another(tmp_path, masks):
    assert masks_of(tmp_path, masks) == masks


@pytest.mark.parametrize(
    ("masks", "others"),
    [
        ({"_B": "_B_mask", "_CDFI": None}, ["_LN_mask"]),
        ({"_B": "_tumor_mask", "_CDFI": "_tumor_mask"}, ["_B_muscle_roi"]),
        ({"_B": None}, ["_mask_X", "_mask_Y"]),
    ],
)
def test_the_mask_of_another_structure_is_not_taken_for_the_lesions(tmp_path, masks, others):
    assert masks_of(tmp_path, masks, others) == masks


def test_the_first_pet_is_the_one_that_the_recipe_measures(tmp_path):
    for number in range(12):
        for name in ("PET_baseline", "PET_interim", "mask_baseline", "mask_interim"):
            (tmp_path / f"P{number:02}_{name}.nii").touch()
    study = drafted(tmp_path, flags=["DEL"], recipe="pet-habitats", patients=12)
    assert study["cohort"]["images"]["pet"]["image"] == "{Case}_PET_baseline.nii"


@pytest.mark.parametrize(
    "endings",
    [
        {"bmode": "_2D", "doppler": "_CFM", "microvascular": "_B-flow", "elastography": "_STE"},
        {"bmode": "_BUS", "microvascular": "_MV-Flow", "ce_us": "_CE-US"},
        {"gray_long": "_gray_long", "gray_trans": "_gray_trans", "doppler": "_彩超"},
    ],
)
def test_the_grey_picture_comes_first(tmp_path, endings):
    images = images_of(tmp_path, [*endings.values(), "_mask"])
    assert [(name, ending_of(each["image"])) for name, each in images.items()] == [*endings.items()]
