"""Reads a large synthetic matrix of expression in each form, beside pandas' `read_csv`.

Usage: python benchmarks/expression_reading.py [PATIENTS]    (not on Windows)
"""

import gzip
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from signatura.cohort.expression.load import load_expression
from signatura.cohort.load import load_cohort
from signatura.problems import Findings
from signatura.study.cohort import CohortSpec

PATIENTS = [f"P{number}" for number in range(int(sys.argv[1]) if sys.argv[1:] else 5000)]
GENES = [f"G{number}" for number in range(20_000)]


def write(file, rows, columns):
    """Fifty lines repeat, but too far apart for gzip to gain by it."""
    series, rng = "series" in file.name, np.random.default_rng(0)
    delimiter = "\t" if series else ","
    lines = [delimiter.join(f"{x:.3f}" for x in rng.normal(8, 2, len(columns))) for _ in range(50)]

    def packed(text):
        return gzip.compress(text.encode(), 1) if file.suffix == ".gz" else text.encode()

    bodies = [packed(f"{delimiter}{line}\n") for line in lines]
    with file.open("wb") as out:
        out.write(packed("!Series_title\n!series_matrix_table_begin\n" * series))
        out.write(packed(delimiter.join(["id", *columns]) + "\n"))
        out.writelines(packed(name) + bodies[row % 50] for row, name in enumerate(rows))
        out.write(packed("!series_matrix_table_end\n" * series))


def ours(file):
    spec = CohortSpec(sheet=(), id="id", expression=file.name)
    cohort = load_cohort(spec, {}, file.parent, Findings(), frame=pd.DataFrame({"id": PATIENTS}))
    return load_expression(cohort, Findings(), jobs=1).values


def peer(file):
    return pd.read_csv(file, index_col=0).to_numpy()


def measure(title, read, file):
    """In a process of its own, whose peak of memory includes the imports."""
    if os.fork() == 0:
        start = time.process_time()
        size = sum(row.nbytes for row in read(file)) / 1e9
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{title:36}{seconds:5.1f} s {peak:5.2f} GB for {size:.2f} GB of numbers", flush=True)
        os._exit(0)
    assert os.wait()[1] == 0, f"{title} failed"


for name, axes in {
    "genes in rows.csv": (GENES, PATIENTS),
    "patients in rows.csv": (PATIENTS, GENES),
    "patients in rows.csv.gz": (PATIENTS, GENES),
    "series matrix.txt.gz": (GENES, PATIENTS),
}.items():
    with tempfile.TemporaryDirectory() as folder:
        write(file := Path(folder, name), *axes)
        measure(name, ours, file)
        if name == "genes in rows.csv":
            measure("the same by pandas", peer, file)
