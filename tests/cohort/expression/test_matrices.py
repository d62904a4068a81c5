import gzip
import sys
import tracemalloc
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import islice
from threading import Thread

import numpy as np
import pandas as pd
import pytest

from signatura.cohort import files
from signatura.cohort.expression import geo, tables
from signatura.cohort.expression import load as loading
from signatura.cohort.expression.annotation import read_annotation
from signatura.cohort.expression.matching import Samples
from signatura.cohort.expression.matrix import read_matrix
from signatura.cohort.expression.samples import duplicate_rows, shift_between
from signatura.cohort.sheets import read_sheet
from signatura.problems import Findings, InputError

pytestmark = pytest.mark.slow

IDS = ["007", "8", "P1", "P10", "病人"]
RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(RNG.normal(8, 2, (120, 5)).round(3), [f"G{i}" for i in range(120)], IDS)
SERIES = """\
!Series_title\t"Synthetic"
!Sample_title\t"a"\t"b"
!Sample_geo_accession\t"GSM1"\t"GSM2"
!Sample_characteristics_ch1\t"age: 61"\t"Clinical info: stage: II"
!Sample_characteristics_ch1\t"stage: IV"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"1_at"\t5.5\tnull
"2_at"\t7\t8
!series_matrix_table_end
"""


FORMS = {
    "gzip": lambda f: CLEAN.to_csv(f, compression="gzip"),
    "samples in rows": lambda f: CLEAN.T.to_csv(f, sep="\t"),
    "semicolons": lambda f: CLEAN.to_csv(f, sep=";", decimal=",", encoding="utf-8-sig"),
    "utf-16": lambda f: CLEAN.to_csv(f, sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "gbk": lambda f: CLEAN.to_csv(f, encoding="gbk"),
    "R": lambda f: CLEAN.add_suffix(".CEL").to_csv(f, sep="\t", index_label=False, quoting=2),
    "comments": lambda f: f.write_bytes(b"# made by\n\n" + CLEAN.to_csv().encode()),
    "other columns": lambda f: CLEAN.iloc[:, ::-1].assign(Note="a, b", P2=900).to_csv(f),
    "title": lambda f: f.write_bytes(b"Cohort A,,,,,\n,,,,,\n" + CLEAN.to_csv().encode()),
    "all quoted": lambda f: CLEAN.assign(Note='a, "b"').to_csv(f, quoting=1),
    "rows end in a comma": lambda f: f.write_bytes(
        CLEAN.to_csv(lineterminator="\n").replace("\n", ",\n").replace(",\n", "\n", 1).encode()
    ),
    "totals": lambda f: CLEAN.T.assign(Total=CLEAN.sum(), N_unmapped=9).T.to_csv(f),
    "spaces": lambda f: f.write_bytes(CLEAN.to_csv().replace(",", " , ").encode()),
    "parquet of text": lambda f: CLEAN.astype(str).to_parquet(f),
    "parquet": lambda f: CLEAN.to_parquet(f),
    "parquet in rows": lambda f: CLEAN.T.reset_index().to_parquet(f),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix_reads_alike(load, tmp_path, monkeypatch, form):
    monkeypatch.setattr(tables, "_BLOCK", 200)
    monkeypatch.setattr(files, "_PIECE", 999)
    FORMS[form](tmp_path / "m")
    expression = load(ids=IDS)
    assert expression.probes == expression.genes == tuple(CLEAN.index)
    np.testing.assert_array_equal(expression.values, CLEAN.T)


@pytest.mark.parametrize("table", [CLEAN, CLEAN.T])
def test_samples_come_in_the_sheets_order_and_may_repeat_or_lack(tmp_path, monkeypatch, table):
    monkeypatch.setattr(tables, "_BLOCK", 200)
    table.mask(table > 11).to_csv(tmp_path / "m", na_rep="N/A")
    samples = ["P10", "absent", "007", "P10"]
    values = read_matrix(tmp_path / "m", Samples(samples), Findings()).values
    np.testing.assert_array_equal(values, CLEAN.mask(CLEAN > 11).T.reindex(samples))


def test_reading_holds_the_numbers_once(load, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_BLOCK", 5000)
    monkeypatch.setattr(files, "_PIECE", 50_000)
    counts = pd.DataFrame(RNG.integers(900, size=(2000, 500))).add_prefix("S").add_prefix("G", 0)
    counts.rename({"G0": "__no_feature"}).to_csv(tmp_path / "m")
    move, peaks = loading._moved_into_rows, set()

    def watched(table):
        # NumPy 2.5 reports an array twice while it shrinks in place, so look between the calls.
        peaks.add(tracemalloc.get_traced_memory()[1])
        sys.setprofile(lambda *_: peaks.add(tracemalloc.get_traced_memory()[0] // 10**4 * 10**4))
        try:
            return move(table)
        finally:
            sys.setprofile(None)
            tracemalloc.reset_peak()

    monkeypatch.setattr(loading, "_moved_into_rows", watched)
    tracemalloc.start()
    values = load(ids=list(counts)).values
    peak = max(*peaks, tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert peak < 1.4 * sum(row.nbytes for row in values)


def test_a_guessed_encoding_is_named_and_a_wrong_one_refused(load, tmp_path, monkeypatch):
    CLEAN.to_csv(tmp_path / "m", encoding="gbk")
    load(ids=IDS, findings=(findings := Findings()))
    assert "If '病人' is garbled" in findings.warnings[0]
    monkeypatch.setattr(files, "_PIECE", 999)
    CLEAN.T.to_csv(tmp_path / "m", encoding="gbk")
    with pytest.raises(InputError, match="CSV UTF-8"):
        load(ids=IDS)


def test_numbered_patients_are_not_taken_for_numbered_genes(load):
    table = CLEAN.set_axis(range(1, 121)).set_axis(list("12345"), axis=1)
    np.testing.assert_array_equal(load(table).values, table.T)
    np.testing.assert_array_equal(load(table.T, list("12345")).values, table.T)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g,P1,P10\nA,1,<5\nB,2,3\n", "'<5' in row A, column P10 is not a number"),
        ("P1,P10,g\n1,2,3\n", "begins with the sample P1"),
        ("g,P1,P1\nA,1,2\n", "has P1 more than once"),
        ("g,X,Y\nA,1,2\n", "has none of the samples 007"),
        ("g,P1,P10\nA,1,2\nB,2\n", "rows differ in length"),
        ("g\tP1\tP10\nA\t1,234\t987\n", "'1,234' in row A"),
        ("g\tP1\nA\t1,234\n" + "B\t0\n" * 40 + "C\t12\n", "'1,234' in row A"),
        ('g,P1,P10\nA,"1,23.5",2\n', "'1,23.5' in row A"),
        ("g;P1;P10\nA;1.250;230\n", "'1.250' in row A, column P1 may have a decimal mark or"),
        ("g,P1,P10\nA,-Inf,2\nB,1,2\n", "infinite values for A"),
        ("g,P1,P10\nA,-999,2\nB,1,2\n", "-999 or -9999 among the values of A"),
        ("g,P1,P10\nA,low,2\nB,1,2\n", "'low' in row A, column P1 is not a number"),
        ("g;P1;P10\nA;1,5;1.234\n", "'1.234' in row A"),
        ("g,P1,P10,8\nA,1,2,900\n", "8 have values above 50"),
        ("g,P1\nA,NA\n", "no values"),
        ("PK\x03\x04", "cannot be read"),
        ("PAR1 and no more", "damaged"),
    ],
)
def test_mistakes_are_named(load, tmp_path, text, message):
    (tmp_path / "m").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load(ids=IDS)


@pytest.mark.parametrize(
    ("header", "early", "late", "wanted"),
    [
        ("g;S1;S2", "0;1", "0;2,5", 2.5),
        ("S1\tS2\tS3", "0\t1\t", "0\t2\t3", 2),
        ("g\tEntrez\tS2", "7,8\t1", "7,8\t2.5", 2.5),
        ("g,about,S2", "x,1", '"two\nlines",2', 2),
        ("g,S1,S2", "None,1", "0,#NA", np.nan),
    ],
)
def test_the_first_rows_do_not_settle_how_later_ones_read(tmp_path, header, early, late, wanted):
    mark = next(each for each in ";\t," if each in header)
    rows = [f"G{number}{mark}{cells}" for number, cells in enumerate([early] * 40 + [late])]
    (tmp_path / "m").write_text("\n".join([header, *rows]), encoding="utf-8")
    values = read_matrix(tmp_path / "m", Samples(["S2"]), Findings()).values
    np.testing.assert_array_equal(values, [[1] * 40 + [wanted]])


def test_unpacking_stops_at_the_limit(tmp_path):
    (tmp_path / "m").write_bytes(gzip.compress(bytes(3_000_000)))
    with pytest.raises(InputError, match="more than 2,000,000 bytes"):
        files.Unpacked(tmp_path / "m", 2_000_000).whole()


def test_a_size_past_the_limit_is_projected_from_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SAMPLE", 10_000_000)
    digits = RNG.integers(48, 58, 30_000_000, dtype=np.uint8).tobytes()
    # A series matrix begins with text that packs far better than its numbers.
    (tmp_path / "m").write_bytes(gzip.compress(bytes(5_000_000) + digits, 1))
    assert len(files.Unpacked(tmp_path / "m", 39_000_000).whole()) == 35_000_000
    with pytest.raises(InputError, match="more than 28,000,000 bytes when unpacked"):
        list(islice(files.Unpacked(tmp_path / "m", 28_000_000), 3))


def test_short_rows_of_zeros_do_not_inflate_the_projected_values(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_PIECE", 200)
    monkeypatch.setattr(files, "SAMPLE", 1500)
    table = CLEAN.astype(object)
    table.iloc[:80] = 0
    table.to_csv(tmp_path / "m")
    monkeypatch.setattr(tables, "MOST_VALUES", table.size + 5)
    assert read_matrix(tmp_path / "m", Samples(IDS), Findings()).values.size == table.size
    monkeypatch.setattr(tables, "MOST_VALUES", table.size - 1)
    with pytest.raises(InputError, match="more than 599 values"):
        read_matrix(tmp_path / "m", Samples(IDS), Findings())


def test_names_that_became_dates_repeat_or_clash(load):
    names = ["2-Sep", "Mar-05", "1-Mar", "2021-03-01", "AFFX-x", "BCL6", "A", "A", "SEPT7", "MARS"]
    findings = Findings()
    expression = load(CLEAN[:10].set_axis(names), findings=findings, sheet={"BCL6": 1})
    assert expression.genes == ("SEPT2", "MARCH5", "", "BCL6", "A", "A", "SEPT7", "MARS")
    assert "A (2)" in expression.probes
    assert "1-Mar, 2021-03-01 cannot be distinguished" in findings.warnings[1]


def test_a_scale_is_settled_once_and_a_new_file_held_to_it(load):
    counts = (2 ** (CLEAN - 2)).round().astype(int)
    developed = load(counts)
    np.testing.assert_allclose(developed.values, np.log2(1 + 1e6 * counts / counts.sum()).T)
    one = pd.concat([counts, counts[:3].add_prefix("new", axis=0)])[["P1"]]
    alone = load(one, like=developed.assay).values[0][:120]
    np.testing.assert_array_equal(alone, developed.values[2])
    with pytest.raises(InputError, match="give every gene"):
        load(counts[:100], like=developed.assay)

    logged = load(CLEAN)
    for other, words in ((counts, "counts"), (2**CLEAN, "not on a log"), (CLEAN - 8, "centred")):
        with pytest.raises(InputError, match=f"{words}.* developed on values on a log scale"):
            load(other, like=logged.assay)
    stated = load(2**CLEAN - 1, like=logged.assay, scale="linear")
    np.testing.assert_allclose(stated.values, logged.values)


def test_twins_are_found_through_rounding_and_shifts_but_batches_are_none(load):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(9, 0.5, (300, 60))).add_prefix("S").add_prefix("G", axis=0)
    table.iloc[:, 15:30] += rng.normal(0, 3, (300, 1))
    ours, theirs = table.iloc[:, :30], table.iloc[:, 30:]
    assert duplicate_rows(load(ours)) == duplicate_rows(load(ours), load(theirs)) == []
    assert duplicate_rows(load(ours.assign(S9=ours["S2"].round(2) + 1))) == [(2, 9)]
    assert duplicate_rows(load(ours), load(theirs.assign(S31=ours["S20"]))) == [(20, 1)]
    assert len(duplicate_rows(load(ours), load(ours + rng.normal(0, 1, (300, 1))))) == 30
    assert shift_between(load(theirs.iloc[:, :15]), load(theirs.iloc[:, 15:])) is None
    assert "by +1.0" in shift_between(load(theirs), load(theirs + 1))


def test_geos_own_files(data):
    folder = data / "geo-formats"
    liver, empty = (next(folder.glob(f"{each}*")) for each in ("GSE14520", "GSE99709"))
    sheet = read_sheet(liver)
    assert sheet.loc[0, ["geo_accession", "Individual"]].tolist() == ["GSM362947", "02-407A"]
    matrix = read_matrix(liver, Samples(list(sheet["geo_accession"])), Findings())
    probes, values = matrix.probes, matrix.values
    assert (values.shape, probes[0], values[1, 0]) == ((43, 22_268), "1007_s_at", 7.572)
    assert len(read_sheet(empty)) == 12
    with pytest.raises(InputError, match=r"empty table.*supplementary files"):
        read_matrix(empty, Samples(["GSM2650749"]), Findings())
    genes = read_annotation(folder / "GPL570_probe_to_symbol.tsv.gz")
    assert (len(genes), list(genes.values()).count(""), genes["1053_at"]) == (45_782, 2619, "RFC2")
    genes = read_annotation(folder / "GPL97_first1000.annot.gz")
    assert (len(genes), genes["200000_s_at"]) == (1000, "PRPF8")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A stand-in for GEO on this machine: a way to publish a file, and the paths asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    def publish(path, content):
        (file := tmp_path / "site" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(geo, "SITE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SIGNATURA_CACHE", str(tmp_path / "cache"))
        yield publish, asked
        server.shutdown()


def test_an_accession_is_downloaded_once_and_serves_as_sheet_too(site, load, tmp_path):
    publish, asked = site
    series = "series/GSE31nnn/GSE31312/matrix/GSE31312_series_matrix.txt.gz"
    publish(series, gzip.compress(SERIES.encode()))
    platform = "platforms/GPLnnn/GPL570/annot/GPL570.annot.gz"
    publish(platform, gzip.compress(b"ID\tGene symbol\n1_at\tA\n2_at\tB///C\n"))
    load(CLEAN)
    assert asked == []

    sheet = read_sheet(tmp_path / "GSE31312")
    assert sheet[["age", "stage"]].to_numpy().tolist() == [["61", "IV"], ["", "II"]]
    expression = load(ids=["GSM1", "GSM2"], file="GSE31312", annotation="GPL570")
    np.testing.assert_array_equal(expression.values, [[5.5, 7], [np.nan, 8]])
    assert (expression.genes, asked) == (("A", ""), [f"/{series}", f"/{platform}"])


@pytest.mark.parametrize("content", [None, b"<html>", gzip.compress(SERIES.encode())[:-9]])
def test_a_failed_download_is_not_kept(site, tmp_path, content):
    if content:
        site[0]("series/GSEnnn/GSE7/matrix/GSE7-GPL96_series_matrix.txt.gz", content)
    with pytest.raises(InputError, match="GSE7-GPL96"):
        geo.on_disk(tmp_path / "GSE7-GPL96")
    assert list((tmp_path / "cache" / "geo").iterdir()) == []
