"""Wall time of `signatura extract`: one small case, and a batch on one core and on two.

Usage: python benchmarks/extract_command.py (on an idle machine)
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

BREAST = Path(os.environ.get("SIGNATURA_DATA", "../shared/data")).absolute() / "breast-usg"
COPIES = 10


def seconds(*arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "signatura", "extract", *map(str, arguments)]
    subprocess.run([*command, "--modality", "us"], check=True, capture_output=True)
    return time.perf_counter() - start


files = pd.read_csv(BREAST / "files.csv").dropna(subset="mask")
cases = pd.DataFrame({"Image": BREAST / files["image"], "Mask": BREAST / files["mask"]})
with tempfile.TemporaryDirectory() as folder:
    out, batch = Path(folder, "features.csv"), Path(folder, "batch.csv")
    _, second = (seconds(*cases.iloc[0], "--out", out) for _ in range(2))
    print(f"A second run on one picture: {second:.1f} s")
    pd.concat([cases] * COPIES).to_csv(batch, index=False)
    one, two = (seconds(batch, "--out", out, "--jobs", jobs) for jobs in (1, 2))
    print(f"{COPIES * len(cases)} pictures: {one:.0f} s on one core, {two:.0f} s on two")
    print(f"Ratio: {one / two:.2f}")
