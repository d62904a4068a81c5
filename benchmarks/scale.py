"""CPU time and peak memory of a whole run, at the usual size and at ten times that.

Usage: python benchmarks/scale.py pictures | genes    (not on Windows)
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

STUDY = """
cohort: {{sheet: sheet.csv, id: id, {}}}
outcomes: {{os: {{time: months, event: died, unit: months, horizons: [12]}}}}
signatures: {{a: {{{}, select: [{{univariable: {{top: 50}}}}, lasso]}}}}
validation: {{holdout: 0.3}}
"""


def pictures(ids, risk, rng):
    y, x = np.mgrid[:96, :96] - 48
    for name, shade in zip(ids, risk, strict=True):
        mask = np.hypot(x, y) < rng.uniform(15, 25)
        coarse = np.kron(rng.normal(0, 15, (12, 12)), np.ones((8, 8)))
        grey = rng.normal(110, 8, mask.shape) + coarse + 15 * shade * mask
        Image.fromarray(grey.clip(0, 255).astype(np.uint8)).save(f"{name}.png")
        Image.fromarray(mask).save(f"{name}_mask.png")
    return "images: {b: {modality: us, image: '{id}.png', mask: '{id}_mask.png'}}", "radiomics: b"


def genes(ids, risk, rng):
    values = 8 + rng.standard_normal((20_000, len(ids)), dtype=np.float32)
    values[:5] += risk
    names = pd.Index([f"G{number}" for number in range(len(values))], name="gene")
    pd.DataFrame(values, names, ids).to_parquet("expression.parquet", use_dictionary=False)
    return "expression: expression.parquet", "genes: all"


def write_study(inputs, patients):
    rng = np.random.default_rng(0)
    ids, risk = [f"P{number}" for number in range(patients)], rng.normal(size=patients)
    death, end = rng.exponential(24 * np.exp(-risk)), rng.uniform(5, 60, patients)
    sheet = {"id": ids, "months": np.minimum(death, end), "died": 1 * (death < end)}
    pd.DataFrame(sheet).to_csv("sheet.csv", index=False)
    Path("study.yaml").write_text(STUDY.format(*inputs(ids, risk, rng)))


inputs, usual = {"pictures": (pictures, 300), "genes": (genes, 500)}[sys.argv[1]]
for patients in (usual, 10 * usual):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # Apart, since a child's peak of memory starts from its parent's.
        writer = multiprocessing.get_context("fork").Process(
            target=write_study, args=(inputs, patients)
        )
        writer.start()
        writer.join()
        command = [sys.executable, "-m", "signatura", "run", "study.yaml", "--out=out", "--jobs=1"]
        child = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, env=os.environ | {"SIGNATURA_CACHE": "cache"}
        )
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        seconds = usage.ru_utime + usage.ru_stime
        print(f"{patients:,} patients: {seconds:.0f} s, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)
        os.chdir(Path(folder).parent)
