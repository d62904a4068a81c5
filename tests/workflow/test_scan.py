from pathlib import Path

import pytest
import SimpleITK as sitk
from image_files import body, rtstruct, slices, speckle, square, store, store_all, ultrasound, write
from numpy.testing import assert_array_equal

from signatura.cohort.images import Case, load_region, locate
from signatura.problems import InputError
from signatura.study.images import ImageSpec
from signatura.workflow.scan import scan

CT, ECHO_1, ECHO_2 = (body(seed)[0] for seed in range(3))


@pytest.fixture
def pacs(tmp_path):
    """One series over two folders and partly twice, beside others in the same folder."""
    folder = tmp_path / "导出 #1"
    ct = slices(CT, SeriesNumber=2, SeriesDescription="Thorax ä")
    mr = {"SeriesInstanceUID": "1.2.77", "FrameOfReferenceUID": "1.2.8", "PatientID": "../08"}
    for number, echo in enumerate([ECHO_1, ECHO_2], 1):
        store_all(folder / "a", slices(echo, (0, 1, 0, 0, 0, -1), "MR", EchoNumbers=number, **mr))
    store_all(folder / "a", ct[:4])
    store_all(folder / "b", [*ct[3:], ultrasound(speckle(), PatientID="09")])
    store(folder / "rs", rtstruct({"GTV": [square(2, 1.5, 4.5)], "Lung": []}))
    (folder / "viewer.exe").write_bytes(b"MZ")
    return folder


def test_the_sheet_s_cells_serve_a_study(pacs, tmp_path):
    sheet = scan(pacs, jobs=1)
    assert sheet[["Patient", "Modality", "Size", "Structures", "Problem"]].to_numpy().tolist() == [
        ["../08", "MR", "18 x 14 x 6", "", ""],
        ["../08", "MR", "18 x 14 x 6", "", ""],
        ["007", "CT", "18 x 14 x 6", "GTV; Lung", ""],
        ["09", "US", "80 x 60", "", ""],
    ]
    spec = ImageSpec(modality="ct", image="{Image}", mask="{Mask}", structure="GTV")
    region = load_region(locate(spec, sheet.iloc[2].to_dict(), tmp_path))
    assert_array_equal(region.image, CT)
    assert region.mask.sum() == 9


def test_a_mask_drawn_on_the_export_lines_up(pacs, tmp_path):
    sheet = scan(pacs, export=tmp_path / "out", jobs=1)
    for row, values in zip(sheet.itertuples(), [ECHO_1, ECHO_2, CT, speckle()], strict=True):
        assert Path(row.NIfTI).parent == tmp_path / "out"
        mask = write(tmp_path / "m.nii.gz", sitk.ReadImage(row.NIfTI) > 120)
        region = load_region(Case.of(row.Image, mask))
        assert_array_equal(region.image, values)
        assert_array_equal(region.mask, values > 120)


def test_no_file_is_overwritten(pacs, tmp_path):
    first = scan(pacs, export=tmp_path / "out", jobs=1)
    Path(first.NIfTI[0]).write_bytes(b"mine")
    assert scan(pacs, export=tmp_path / "out", jobs=1).equals(first)
    assert Path(first.NIfTI[0]).read_bytes() == b"mine"
    assert len(list((tmp_path / "out").iterdir())) == 4


def test_problems_are_listed_and_lose_nothing_else(tmp_path):
    made = slices(CT)
    store_all(tmp_path, [*made[:2], *made[3:], rtstruct({"GTV": []}, {"GTV": "1.2.10"})])
    gapped, orphan = scan(tmp_path, jobs=1).Problem
    assert "missing" in gapped
    assert "not in the folder" in orphan


def test_finding_no_series_is_an_error(tmp_path):
    with pytest.raises(InputError, match="None of the 0 files"):
        scan(tmp_path)
    with pytest.raises(InputError, match="not a folder"):
        scan(tmp_path / "absent")
