"""One training step of each 3D backbone at 128 x 128 x 96, with a batch of two, on one core.

Each runs in a process of its own, so that the peak memory is its own. Linux only.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import monai.networks.nets  # noqa: F401  (imported once, before the processes fork)
import numpy as np

from signatura.nets.running import repeatable
from signatura.nets.settings import UNTRAINED, Layout, Schedule, dimensions_of
from signatura.nets.training import Trainer
from signatura.outcomes import Binary

SHAPE = (96, 128, 128)


def one_step(name: str) -> str:
    x = np.random.default_rng(0).standard_normal((2, 1, *SHAPE))
    targets = Binary(event=np.array([True, False]), weight=np.ones(2))
    with repeatable():
        trainer = Trainer(
            Layout(name, 1, SHAPE), None, Schedule(1, 1, None, 2, 0.01, 0.9, 1e-4, 0.2)
        )
        first = next(each for each in trainer.net.parameters() if each.requires_grad)
        before, began = first.detach().clone(), time.process_time()
        loss = trainer.step(x, targets.network_loss)
        seconds = time.process_time() - began
    assert np.isfinite(loss)
    assert not first.equal(before), "the step changed nothing"
    millions = sum(each.numel() for each in trainer.net.parameters()) / 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return (
        f"| `{name}` | {trainer.head.in_features:,} | {millions:.2f} | {seconds:.1f} | {peak:.1f} |"
    )


if __name__ == "__main__":
    print(
        "| backbone | features | million weights | CPU seconds | peak GB |\n" + "| --- " * 5 + "|"
    )
    for backbone in (name for name in UNTRAINED if dimensions_of(name) == 3):
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            print(pool.submit(one_step, backbone).result(), flush=True)
