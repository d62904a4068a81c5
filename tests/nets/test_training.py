from dataclasses import replace

import numpy as np
import pytest
from small_networks import write_backbone

from signatura.measure.backbones import Backbone
from signatura.nets.settings import Layout, Schedule, TrainingSet
from signatura.outcomes import Survival
from signatura.problems import InputError

torch = pytest.importorskip("torch")
from signatura.nets.pretrained import fetch  # noqa: E402
from signatura.nets.training import Trainer, augmented, batches, learning_rate, train  # noqa: E402

pytestmark = pytest.mark.slow

PAPER = Schedule(96, 32, 32, 32, 0.01, 0.9, 1e-4, 0.2)
SMALL = Layout("small_2d", 1, (8, 8))


def survival(time, event, weight):
    return Survival(time=time, event=event, weight=weight, unit="", horizons=())


def noise_data(rows=33, events=0.5):
    rng = np.random.default_rng(0)
    targets = survival(rng.random(rows), np.arange(rows) % round(1 / events) == 0, np.ones(rows))
    everyone = np.arange(rows)
    return TrainingSet(rng.standard_normal((rows, 1, 8, 8)), targets, everyone[8:], everyone[:8])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_backbone(tmp_path_factory.mktemp("nets") / "权重 folder")


@pytest.mark.parametrize("pretrained", [True, False])
def test_a_signal_in_the_fourth_channel_alone_is_learned_and_pointed_at(folder, pretrained):
    """The signal fills one quarter of the picture, as the tiny ResNet's last map is 2 x 2."""
    rng, rows = np.random.default_rng(0), 160
    x, strength = rng.standard_normal((rows, 4, 64, 64)), rng.uniform(0, 1, rows)
    spots = np.zeros((rows, 64, 64), dtype=bool)
    for spot, (y0, x0) in zip(spots, rng.choice([0, 32], (rows, 2)), strict=True):
        spot[y0 : y0 + 32, x0 : x0 + 32] = True
    x[:, 3] += 4 * strength[:, None, None] * spots
    targets = survival(rng.exponential(np.exp(-6 * strength)), np.ones(rows, bool), np.ones(rows))
    _, layout, start = fetch(str(folder), folder, 4, (64, 64))
    if not pretrained:
        layout, start = replace(layout, architecture="small_2d"), None
    data = TrainingSet(x, targets, np.arange(96), np.arange(96, 120))
    trained = train(layout, start, replace(PAPER, epochs=5, cycle=5, batch_size=16), data, 0, "")

    backbone, unseen = Backbone.of(layout, trained.body), np.arange(120, rows)
    scores = [backbone.features(x[row]) @ trained.head for row in unseen]
    assert np.corrcoef(scores, strength[unseen])[0, 1] > 0.8
    strong = unseen[strength[unseen] > 0.7]
    hottest = [spots[row].flat[backbone.heat(trained.head, x[row]).argmax()] for row in strong]
    assert np.mean(hottest) > 0.8  # By chance, 0.25.


def test_further_channels_start_at_zero_and_grey_stands_for_all_three(folder):
    def features(x):
        _, layout, weights = fetch(folder.name, folder.parent, len(x), (32, 32))
        return Backbone.of(layout, weights).features(x)

    import timm

    x = np.random.default_rng(0).standard_normal((4, 32, 32)).astype("float32")
    oracle = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0).eval()
    for ours, theirs in ((x, x[:3]), (x[:1], x[[0, 0, 0]])):
        expected = oracle(torch.tensor(theirs[None]))[0].detach()
        np.testing.assert_allclose(features(ours), expected, atol=1e-5)


def test_weights_that_cannot_be_had_are_an_error(tmp_path):
    from safetensors.numpy import load_file, save_file

    def refusal(name):
        with pytest.raises(InputError) as caught:
            fetch(name, tmp_path, 1, (32, 32))
        return str(caught.value)

    assert "Did you mean 'densenet121.tv_in1k'" in refusal("densnet121.tv_in1k")
    file = write_backbone(tmp_path / "partial") / "model.safetensors"
    save_file({k: v for k, v in load_file(file).items() if k != "bn1.bias"}, file)
    assert "bn1.bias" in refusal("partial")
    file.unlink()
    assert "cannot be loaded" in refusal("partial")
    write_backbone(tmp_path / "altered", act_layer="gelu")
    assert "altered test_resnet" in refusal("altered")


def test_a_transformer_is_fitted_to_the_size_and_has_no_grad_cam(tmp_path):
    _, layout, weights = fetch(str(write_backbone(tmp_path, "test_vit")), tmp_path, 2, (48, 48))
    backbone, row = Backbone.of(layout, weights), np.ones((2, 48, 48))
    assert backbone.heat(backbone.features(row), row) is None


@pytest.mark.parametrize("limit", [5, None])
def test_a_steep_loss_moves_the_weights_no_further_than_the_limit(limit):
    trainer = Trainer(SMALL, None, Schedule(1, 1, None, 8, 0.01, 0, 0, 0, gradient_limit=limit))
    before = torch.nn.utils.parameters_to_vector(trainer.net.parameters()).detach()
    trainer.step(noise_data().x, lambda scores: 1e4 * scores.std())
    moved = (torch.nn.utils.parameters_to_vector(trainer.net.parameters()) - before).norm().item()
    assert moved == pytest.approx(0.01 * limit, rel=1e-3) if limit else moved > 1


def test_early_stopping_restores_the_best_epoch():
    data, schedule = noise_data(), replace(PAPER, patience=3, learning_rate=0.1)
    stopped = train(SMALL, None, schedule, data, 0, "")
    assert stopped.best_epoch == 1 + np.argmin([loss for _, loss in stopped.losses])
    assert len(stopped.losses) == stopped.best_epoch + 3
    unwatched = replace(data, stopping=data.stopping[:0])
    cut = train(
        SMALL, None, replace(schedule, epochs=stopped.best_epoch, patience=None), unwatched, 0, ""
    )
    np.testing.assert_equal(cut.body, stopped.body)


def test_batches_with_no_event_are_passed_over_and_divergence_is_told():
    data, schedule = noise_data(events=0.1), replace(PAPER, epochs=2, batch_size=2)
    assert np.isfinite(train(SMALL, None, schedule, data, 0, "").losses).all()
    assert train(SMALL, None, replace(schedule, learning_rate=1e30), data, 0, "") is None


def test_no_batch_is_a_single_row():
    for rows in range(2, 70):
        for size in (2, 3, 32):
            made = batches(np.arange(rows), size)
            assert np.concatenate(made).tolist() == list(range(rows))
            assert all(2 <= len(batch) <= max(size, 3) for batch in made)


def test_the_learning_rate_is_torchs_cosine_with_restarts():
    optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=0.01)
    oracle = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(optimiser, 32)
    for epoch in range(1, 97):
        assert learning_rate(PAPER, epoch) == pytest.approx(oracle.get_last_lr()[0])
        optimiser.step()
        oracle.step()


def test_augmentation_moves_all_channels_alike():
    rng = np.random.default_rng(0)
    batch = np.tile(rng.random((1, 1, 8, 12, 16)), (20, 2, 1, 1, 1))
    moved = augmented(batch, rng)
    assert moved.shape == batch.shape
    np.testing.assert_array_equal(moved[:, 0], moved[:, 1])
    assert len(np.unique(moved, axis=0)) > 15


@pytest.mark.parametrize(("name", "width"), [("shufflenet_3d", 1024), ("simple_vit_3d", 384)])
def test_a_3d_backbone_trains_and_is_rebuilt_from_its_weights(name, width):
    rng, layout = np.random.default_rng(0), Layout(name, 2, (32, 32, 32))
    x = rng.standard_normal((2, 2, *layout.shape))
    targets = survival(np.arange(2.0), np.ones(2, bool), np.ones(2))
    data = TrainingSet(x, targets, np.arange(2), np.arange(0))
    trained = train(layout, None, replace(PAPER, epochs=1), data, 0, "")
    assert Backbone.of(layout, trained.body).features(x[0]).shape == trained.head.shape == (width,)
