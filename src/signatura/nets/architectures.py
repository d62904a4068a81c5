"""Builds backbones, which map images to pooled features. It reads and downloads nothing."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from signatura.nets.settings import FROM_MONAI, Layout, Tensors
from signatura.problems import InputError

PATCH = 16


class Pooled(nn.Module):
    """A stack of layers with global average pooling. Its methods are named as in timm."""

    def __init__(self, width: int, *layers: nn.Module) -> None:
        super().__init__()
        self.layers, self.num_features = nn.Sequential(*layers), width

    def forward_features(self, x: Tensor) -> Any:
        return self.layers(x)

    def forward_head(self, maps: Any) -> Any:
        return maps.flatten(2).mean(2)

    def forward(self, x: Tensor) -> Any:
        return self.forward_head(self.forward_features(x))


class Transformer(Pooled):
    """ViT-B/16 with a class token; or SimpleViT: ViT-S/16, fixed positions and the tokens' mean."""

    def __init__(self, layout: Layout, simple: bool) -> None:
        from monai.networks.nets.vit import ViT

        width = 384 if simple else 768
        vit = ViT(
            *(layout.channels, layout.shape, PATCH, width, 4 * width),
            num_heads=width // 64,
            pos_embed_type="sincos" if simple else "learnable",
            classification=not simple,
        )
        if not simple:
            del vit.classification_head
        super().__init__(width, vit)
        self.simple = simple

    def forward_features(self, x: Tensor) -> Any:
        return self.layers(x)[0]

    def forward_head(self, maps: Any) -> Any:
        return maps.mean(1) if self.simple else maps[:, 0]


class ShuffleUnit(nn.Module):
    """A 3D unit of ShuffleNet V2. If it changes the number of channels, it halves each side."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half, self.halves = outputs // 2, inputs != outputs
        self.left = nn.Sequential()
        if self.halves:
            self.left.extend([_conv(inputs, inputs, 3, 2, groups=inputs), _conv(inputs, half, 1)])
        self.right = nn.Sequential(
            _conv(inputs if self.halves else half, half, 1),
            _conv(half, half, 3, 1 + self.halves, groups=half),
            _conv(half, half, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        left, right = (x, x) if self.halves else x.chunk(2, dim=1)
        return torch.stack([self.left(left), self.right(right)], dim=2).flatten(1, 2)


def build(layout: Layout, weights: Tensors | None = None) -> Any:
    """Builds the backbone, with all of its `weights` or else with random ones."""
    name, channels = layout.architecture, layout.channels
    if name in ("small_2d", "small_3d"):
        steps = ((channels, 16, 3, 2), (16, 32, 3, 2), (32, 32, 3, 1))
        body = Pooled(32, *(_conv(*step, dimensions=len(layout.shape)) for step in steps))
    elif name == "shufflenet_3d":
        widths = [24, *[116] * 4, *[232] * 8, *[464] * 4]
        stem = _conv(channels, 24, 3, 2), nn.MaxPool3d(3, 2, 1)
        body = Pooled(1024, *stem, *map(ShuffleUnit, widths, widths[1:]), _conv(464, 1024, 1))
    else:
        with _no_larger_than(weights, name):
            body = _from_monai(layout) if name in FROM_MONAI else _from_timm(layout)
    if weights is not None:
        needed = {key: value.shape for key, value in body.state_dict().items()}
        if needed != {key: value.shape for key, value in weights.items()}:
            raise InputError(
                f"the weights do not fit '{name}' as the installed timm or MONAI builds it."
            )
        body.load_state_dict({key: torch.tensor(value) for key, value in weights.items()})
    return body


def _no_larger_than(weights: Tensors | None, name: str) -> Any:
    """Stops a small file that names a giant architecture from filling the memory."""
    room = math.inf if weights is None else 2 * sum(w.size for w in weights.values()) + 1e7

    def take(module: nn.Module, key: str, parameter: nn.Parameter) -> None:
        nonlocal room
        if (room := room - parameter.numel()) < 0:
            raise InputError(f"the weights are far too few for '{name}'.")

    return nn.modules.module.register_module_parameter_registration_hook(take)


def tensors_of(body: nn.Module) -> Tensors:
    return {key: value.cpu().numpy().copy() for key, value in body.state_dict().items()}


def width_of(body: Any) -> int:
    return int(getattr(body, "head_hidden_size", None) or body.num_features)


def size_arguments(name: str, shape: tuple[int, ...]) -> dict[str, Any]:
    """Returns the `img_size` argument for those timm models that need it (transformers)."""
    import timm

    described = timm.models.get_pretrained_cfg(name)
    return {"img_size": shape} if described and described.fixed_input_size else {}


def _from_timm(layout: Layout) -> Any:
    import timm

    name = layout.architecture
    # `create_model` would take other names for a folder or an address.
    if name not in timm.list_models():
        raise InputError(f"timm {timm.__version__} has no architecture '{name}'.")
    sized = size_arguments(name, layout.shape)
    return timm.create_model(name, num_classes=0, in_chans=layout.channels, **sized)


def _from_monai(layout: Layout) -> Pooled:
    from monai.networks import nets

    name = layout.architecture.removesuffix("_3d")
    if name.endswith("vit"):
        return Transformer(layout, simple=name == "simple_vit")
    if name.startswith("densenet"):
        net = getattr(nets, name)(spatial_dims=3, in_channels=layout.channels, out_channels=1)
        return Pooled(net.class_layers.out.in_features, net.features, nn.ReLU())
    # MONAI's default stride of 1 would take eight times the work of the published ResNet.
    net = getattr(nets, name)(spatial_dims=3, n_input_channels=layout.channels, conv1_t_stride=2)
    stem = net.conv1, net.bn1, net.act, net.maxpool
    return Pooled(2048, *stem, net.layer1, net.layer2, net.layer3, net.layer4)


def _conv(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1, dimensions: int = 3
) -> nn.Module:
    """Returns a convolution with batch normalisation and, unless it is depthwise, a ReLU."""
    conv, norm = (nn.Conv2d, nn.BatchNorm2d) if dimensions == 2 else (nn.Conv3d, nn.BatchNorm3d)
    return nn.Sequential(
        conv(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        norm(outputs),
        nn.ReLU() if groups == 1 else nn.Identity(),
    )
