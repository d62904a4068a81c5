import numpy as np
import pytest

from signatura.nets.settings import Layout, Schedule
from signatura.outcomes import Binary
from signatura.problems import InputError

torch = pytest.importorskip("torch")
from signatura.nets.devices import DEVICE, device_for, occupying  # noqa: E402
from signatura.nets.training import Trainer  # noqa: E402

PICTURE, VOLUME = Layout("small_2d", 1, (8, 8)), Layout("small_3d", 1, (8, 8, 8))
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


def test_the_cpu_can_be_forced_and_a_mac_trains_volumes_on_it(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.delenv(DEVICE, raising=False)
    assert (device_for(PICTURE), device_for(VOLUME)) == ("mps", "cpu")
    monkeypatch.setenv(DEVICE, "CPU")
    assert device_for(PICTURE) == "cpu"
    monkeypatch.setenv(DEVICE, "gpu")
    with pytest.raises(InputError, match="Set it to cpu"):
        device_for(PICTURE)


def test_the_very_first_step_changes_the_weights():
    trainer = Trainer(PICTURE, None, Schedule(1, 1, None, 4, 0.01, 0.9, 0, 0))
    before = trainer.head.weight.detach().clone()
    x = 100 * np.random.default_rng(0).standard_normal((4, 1, 8, 8))
    trainer.step(x, Binary(event=np.arange(4) < 2, weight=np.ones(4)).network_loss)
    assert not trainer.head.weight.equal(before)


@needs_cuda
def test_a_full_gpu_gives_a_message_and_its_memory_is_freed():
    with occupying("cuda"):
        torch.zeros(2**28, device="cuda")
    assert torch.cuda.memory_reserved() < 2**28
    with pytest.raises(InputError, match="ran out of memory"), occupying("cuda"):
        torch.zeros(2**40, device="cuda")
