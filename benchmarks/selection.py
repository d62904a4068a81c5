"""CPU time of `variance`, `correlation` and `univariable` on 300 by 5,000 synthetic features,
beside the same three steps by scikit-learn, pandas and SciPy.

Each of ours is given all 5,000 columns. The file is not `selectors.py`, which would hide Python's
module of that name from every script in this folder.
"""

import numpy as np
import pandas as pd
from regression import seconds
from scipy.stats import kruskal
from sklearn.feature_selection import VarianceThreshold
from threadpoolctl import threadpool_limits

from signatura.learn.selectors import SELECTORS
from signatura.learn.steps import Candidates
from signatura.learn.training import Training
from signatura.model.features import Features
from signatura.model.identity import COLUMN, Feature
from signatura.outcomes import Binary


def candidates_of(x, label):
    """These selectors ask for no patient's measurements."""
    training = Training(None, Binary(event=label, weight=np.ones(len(x))), seed=0)
    features = Features.of(x, [Feature(COLUMN, f"x{column}") for column in range(x.shape[1])])
    return Candidates(features, np.zeros(x.shape[1], dtype=bool), training, None)


def usual_correlation_filter(x):
    """With NumPy's correlations: `DataFrame.corr` would be far slower."""
    return (pd.DataFrame(np.triu(np.abs(np.corrcoef(x.T)), 1)) > 0.9).any()


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    x = rng.standard_normal((300, 5000))
    label = rng.logistic(x[:, 0]) > 0
    steps = [
        ("variance", {"above": 0.01}, VarianceThreshold(0.01).fit),
        ("correlation", {}, usual_correlation_filter),
        ("univariable", {"test": "kruskal_wallis"}, lambda x: kruskal(x[label], x[~label])),
    ]
    totals = np.zeros(2)
    with threadpool_limits(1):
        for name, settings, peer in steps:
            ours = seconds(SELECTORS[name](**settings).select, candidates_of(x, label))
            totals += (times := (ours, seconds(peer, x)))
            print(f"{name:12} {times[0]:6.3f} s, the peer {times[1]:6.3f} s")
    print(f"{'together':12} {totals[0]:6.3f} s, the peer {totals[1]:6.3f} s")
