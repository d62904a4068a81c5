"""A matrix with three probes for each gene, which wrecked samples would choose differently."""

import numpy as np
import pandas as pd


def write(folder, sheet, wrecked):
    rng = np.random.default_rng(3)
    values = rng.normal(8, 1, (60, len(sheet)))
    values[:3] += sheet["x0"].to_numpy()
    spoilt = sheet["id"].isin(wrecked).to_numpy()
    values[:, spoilt] = rng.uniform(0, rng.uniform(1, 45, (60, 1)), (60, spoilt.sum()))
    probes = pd.Index([f"p{i}" for i in range(60)], name="ID")
    pd.DataFrame(values, probes, sheet["id"]).to_csv(folder / "expression.csv")
    genes = pd.DataFrame({"Gene Symbol": [f"G{i // 3}" for i in range(60)]}, probes)
    genes.to_csv(folder / "annotation.csv")
