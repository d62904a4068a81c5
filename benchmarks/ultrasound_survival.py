"""Held-out C-indices of the ultrasound-survival demo, with its planted signal and without.

It also sets the interval of `combined` less `deep` beside that of 2,000 bootstrap resamples.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import signatura
from signatura.demo.ultrasound_survival import write_cohort

# A seed's pictures are the same with no signal, so their measurements come from the cache.
for seed, signal in ((0, 1), (0, 0), (1, 1), (1, 0), (2, 1)):
    began = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        write_cohort(Path(folder), seed, signal)
        results = signatura.run(Path(folder, "study.yaml"), jobs=1)
    held_out = results.headlines.query("set == 'validation'").set_index("signature")["value"]
    seconds = time.process_time() - began
    print(f"signal {signal:g}, seed {seed}: {held_out.round(3).to_dict()}, {seconds:.0f} CPU s")

    tested = results.outcomes["pfs"].sets["validation"]
    scores = tested.predictions.pivot(index="id", columns="signature", values="score")
    new, old = scores.loc[list(tested.truth.ids), ["combined", "deep"]].to_numpy().T
    outcome = tested.truth.outcome
    draws = np.random.default_rng(0).integers(len(new), size=(2000, len(new)))
    gains = [outcome[d].concordance(new[d]) - outcome[d].concordance(old[d]) for d in draws]
    ours = tested.evaluation.comparisons.query(
        "metric == 'c_index' and signature == 'combined' and reference == 'deep'"
    )
    print("  interval", ours[["low", "high"]].to_numpy().round(3), end=", by resampling ")
    print(np.quantile(gains, [0.025, 0.975]).round(3), flush=True)
