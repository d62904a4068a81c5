"""2,000 bootstrap C-indices on 500 synthetic patients, against a loop over scikit-survival's.

    python benchmarks/bootstrap_c.py

Both take the same resamples and must agree. Our time includes drawing them. The exit code is 1
if ours is less than 100 times as fast.
"""

import sys
import time

import numpy as np
from sksurv.metrics import concordance_index_censored
from threadpoolctl import threadpool_limits

from signatura.stats.concordance import Pairs
from signatura.stats.resampling import draw_counts

PATIENTS, RESAMPLES = 500, 2000


def main():
    rng = np.random.default_rng(0)
    score = rng.normal(size=PATIENTS)
    failed, lost = rng.exponential(np.exp(-score)), rng.uniform(0, 3, PATIENTS)
    seen, event = np.minimum(failed, lost), failed <= lost

    def ours():
        counts = draw_counts(PATIENTS, RESAMPLES, np.random.default_rng(1))
        return counts, Pairs.of_times(seen, event, np.ones(PATIENTS)).resampled(score, None, counts)

    counts, shares = ours()  # compiles the kernel
    start = time.process_time()
    for _ in range(10):
        ours()
    our_time = (time.process_time() - start) / 10

    drawn = [np.repeat(np.arange(PATIENTS), column) for column in counts.T.astype(int)]
    start = time.process_time()
    theirs = [concordance_index_censored(event[i], seen[i], score[i], tied_tol=0)[0] for i in drawn]
    their_time = time.process_time() - start

    np.testing.assert_allclose(shares, theirs, atol=1e-12)
    ratio = their_time / our_time
    print(f"scikit-survival {their_time:.1f} s, Signatura {our_time:.3f} s: {ratio:.0f} times")
    return int(ratio < 100)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
