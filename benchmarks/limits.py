"""Gives each reader an input past its limit, in a new process with 2 GB of address space.

Usage: python benchmarks/limits.py [PART_OF_A_NAME]    (not on Windows)
"""

import gzip
import os
import resource
import shutil
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import xlsxwriter
from PIL import Image

MEMORY, SECONDS = 2 * 2**30, 5
COHORT = "cohort: {{sheet: {}, id: id, expression: {}}}\noutcomes: {{y: {{label: y}}}}\n"


def study(sheet="ok.csv", expression="null", source="columns: x"):
    Path("ok.csv").write_text("id,x,y\n" + "".join(f"p{i},{i},{i % 2}\n" for i in range(40)))
    return typed(COHORT.format(sheet, expression) + f"signatures: {{a: {{{source}}}}}")


def typed(text):
    Path("study.yaml").write_text(text)
    return "check", "study.yaml"


def sparse(name, size):
    with Path(name).open("wb") as file:
        file.truncate(size)
    return name


def packed(name, start, piece, times):
    Path(name).write_bytes(gzip.compress(start) + gzip.compress(piece) * times)
    return name


def written(name, content):
    Path(name).write_bytes(content)
    return name


def workbook_bomb():
    with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(310_000_000))
    return study("a.xlsx")


def far_cell():
    with xlsxwriter.Workbook("a.xlsx") as book:
        tab = book.add_worksheet()
        tab.write("A1", "id")
        tab.write("XFD1048576", 1)
    return study("a.xlsx")


def extraction(image, *options):
    Image.fromarray(np.ones((64, 64), dtype=bool)).save("mask.png")
    return "extract", image, "mask.png", "--out", "features.csv", *options


def png(side):
    chunks = (b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0), b"IDAT", b"IEND")
    framed = ((len(each) - 4).to_bytes(4) + each + zlib.crc32(each).to_bytes(4) for each in chunks)
    return extraction(written("a.png", b"\x89PNG\r\n\x1a\n" + b"".join(framed)))


def volume():
    header = "NRRD0004\ntype: float\ndimension: 3\nsizes: 2000 2000 2000\nendian: little\n"
    return extraction(written("a.nrrd", f"{header}encoding: raw\n\n".encode()))


def settings(text):
    Image.fromarray(np.arange(4096, dtype=np.uint16).reshape(64, 64)).save("a.png")
    params = written("params.yaml", f"setting: {text}".encode())
    return extraction("a.png", "--params", params, "--spacing", "1")


def model(name, size):
    shutil.copytree(
        Path(__file__).parents[1] / "tests/model/format_2/model", ".", dirs_exist_ok=True
    )
    sparse(name, size)
    return "predict", ".", "--sheet", "new.csv", "--out", "scores.csv"


def genes(file):
    return study(expression=file, source="genes: all")


def decimals(places):
    """100 rows of 1,000 numbers, which pack as badly as real ones."""
    rows = np.random.default_rng(0).uniform(1, 9, (100, 1000))
    return "".join(",".join(f"{x:.{places}f}" for x in row) + "\n" for row in rows).encode()


ROW = b"1," * 999 + b"1\n"
COUNTS = b",".join(np.random.default_rng(0).choice([b"0"] * 9 + [b"1"], 10**6)) + b"\n"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
CASES = {
    "study: bytes": lambda: typed("#" * 1_000_001),
    "study: aliases": lambda: typed(ALIASES),
    "study: nesting": lambda: typed("[" * 100_000),
    "study: values": lambda: typed("[" + "x, " * 200_001 + "]"),
    "sheet: bytes": lambda: study(sparse("a.csv", 300_000_001)),
    "sheet: cells": lambda: study(written("a.csv", ROW * 20_001)),
    "sheet: gzip": lambda: study(packed("a.csv.gz", b"id\n", ROW * 5000, 1000)),
    "sheet: gzip of decimals": lambda: study(packed("a.csv.gz", b"id\n", decimals(8), 250)),
    "sheet: xlsx": workbook_bomb,
    "sheet: far cell": far_cell,
    "picture: 10,000 a side": lambda: png(10_000),
    "picture: 100,000 a side": lambda: png(100_000),
    "volume": volume,
    "resampling": lambda: settings("{resampledPixelSpacing: [0.001, 0.001]}"),
    "grey levels": lambda: settings("{binWidth: 0.0001}"),
    "expression: bytes": lambda: genes(sparse("e.csv", 2_000_000_001)),
    "expression: gzip": lambda: genes(packed("e.csv.gz", b"id\n", bytes(10**7), 1000)),
    "expression: gzip of values": lambda: genes(packed("e.csv.gz", b"", COUNTS, 220)),
    "expression: values": lambda: genes(written("e.csv", ROW * 200_600)),
    "expression: gzip, 3 places": lambda: genes(packed("e.csv.gz", b"", decimals(3), 2100)),
    "expression: gzip, 15 places": lambda: genes(packed("e.csv.gz", b"", decimals(15), 1200)),
    "model: structure": lambda: model("model.json", 100_000_001),
    "model: arrays": lambda: model("arrays.safetensors", 4_000_000_001),
}


def attempt(arguments):
    child = subprocess.Popen(
        [sys.executable, "-m", "signatura", *arguments, "--jobs", "1"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "SIGNATURA_CACHE": "cache"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
    )
    said = child.stderr.read().strip().splitlines()
    _, status, usage = os.wait4(child.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    limit = next((line for line in said if "limit" in line or "at most" in line), None)
    refused = os.waitstatus_to_exitcode(status) == 2 and limit and seconds < SECONDS
    return refused, f"{seconds:4.1f} s {usage.ru_maxrss / 1e3:5.0f} MB  {limit or said[-1:]}"


failures = 0
for name, make in CASES.items():
    if "".join(sys.argv[1:]) in name:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            refused, line = attempt(make())
            os.chdir(Path(folder).parent)
        failures += not refused
        print(f"{'refused' if refused else 'FAILED':8}{name:29}{line[:130]}", flush=True)
sys.exit(failures)
