"""Kills, interrupts and starves a run, and compares its results with a calm run's.

Usage: python benchmarks/interruptions.py [KILLS]    (not on Windows)
"""

import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import signatura

KILLS = int(sys.argv[1]) if sys.argv[1:] else 20
STUDY = """
cohort: {sheet: sheet.csv, id: id}
outcomes: {y: {label: y}}
signatures: {lasso: {columns: "x*", select: lasso}}
report: {describe: x0, regression: {columns: x0}}
"""


def write_study():
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame(rng.normal(size=(200, 300))).add_prefix("x")
    sheet.assign(y=1 * (sheet["x0"] > rng.normal(size=200))).to_csv("sheet.csv", index_label="id")
    Path("study.yaml").write_text(STUDY)


def run(sign=None, after=None, jobs=1, file_size=resource.RLIM_INFINITY):
    """The exit code, and what was said. The signal goes to every process, as Ctrl-C does."""

    def start():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

    child = subprocess.Popen(
        [sys.executable, "-m", "signatura", "run", "study.yaml", "--out", "out", f"--jobs={jobs}"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=start,
    )
    while child.poll() is None and sign:
        if after():
            os.killpg(child.pid, sign)
            break
        time.sleep(0.005)
    said = child.communicate()[1]
    return child.returncode, said.strip()


def fits():
    return [file for file in Path("cache/fits").glob("*/*") if ".part" not in file.name]


def staged_files():
    try:
        return {(f, f.stat().st_mtime_ns) for f in Path("out/.signatura/new").rglob("*.*")}
    except FileNotFoundError:
        return set()


def killed(step, delay):
    """Forked, which spares each of these runs its imports."""
    run = multiprocessing.get_context("fork").Process(
        target=signatura.run, args=("study.yaml", "out"), kwargs={"jobs": 1}
    )

    def progress():
        return len(fits()), len(staged_files() - left_over)

    left_over = staged_files()
    run.start()
    while run.is_alive() and sum(progress()) < step:
        time.sleep(0.03)
    time.sleep(delay)
    run.kill()
    run.join()
    assert run.exitcode == -signal.SIGKILL
    return progress()


def finish(what):
    Path("out/metrics.csv").unlink(missing_ok=True)
    # A fit that is made again is a new file. Its date says nothing, as reading it renews that.
    kept = {file: file.stat().st_ino for file in fits()}
    code, said = run()
    assert code == 0, said
    assert Path("out/metrics.csv").read_bytes() == expected
    assert not list(Path("cache").rglob("*.part*"))
    again = sum(file.stat().st_ino != then for file, then in kept.items())
    print(f"{what}: identical; {len(kept)} of {len(fits())} fits were kept, {again} made again")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    write_study()
    os.environ["SIGNATURA_CACHE"] = "cache"
    signatura.run("study.yaml", "out", jobs=1)
    expected, all_fits = Path("out/metrics.csv").read_bytes(), len(fits())
    all_files = len(list(Path("out").rglob("[!.]*.*")))
    shutil.rmtree("cache")

    # Moments are drawn by progress, since by the clock most would fall after the last fit.
    rng, moments = random.Random(0), []
    for step in sorted(rng.sample(range(all_fits + all_files - 6), KILLS)):
        moments.append(killed(step, rng.uniform(0, 0.05)))
    finish(f"Killed with (fits, result files) done: {moments}")
    shutil.rmtree("cache")

    print("Ctrl-C:", *run(signal.SIGINT, lambda: len(fits()) >= 8, jobs=2))
    print("Full disk under the cache:", *run(file_size=2000))
    print("Full disk under the results:", *run(file_size=max(f.stat().st_size for f in fits()) * 2))
    assert Path("out/metrics.csv").read_bytes() == expected
    fits()[0].write_bytes(fits()[0].read_bytes()[:100])
    finish("After these, and with one cache file cut short")
