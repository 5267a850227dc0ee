"""The small model's backbone and proposal head, registered with Detectron2."""

from typing import Any

import torch
from detectron2.layers import Conv2d
from detectron2.modeling import BACKBONE_REGISTRY, RPN_HEAD_REGISTRY, Backbone
from detectron2.modeling.proposal_generator.rpn import StandardRPNHead
from timm import create_model
from timm.layers import ConvNormAct
from torch import nn
from torch.nn import functional

_TRUNK = "mobilenetv3_small_100.lamb_in1k"
_WIDTH = 64


def _separable(kernel: int) -> nn.Module:
    return nn.Sequential(ConvNormAct(_WIDTH, _WIDTH, kernel, groups=_WIDTH), ConvNormAct(_WIDTH, _WIDTH, 1))


@BACKBONE_REGISTRY.register()
class MobilePyramid(Backbone):
    """Each level is refined before it is handed down. The finest only adds edges, for the box and mask heads."""

    def __init__(self, *unused: Any) -> None:
        super().__init__()
        self.stem, self.blocks = self._trunk(pretrained=False)
        self.laterals = nn.ModuleList(ConvNormAct(channels, _WIDTH, 1, apply_act=False) for channels in (24, 48, 96))
        self.refiners = nn.ModuleList(_separable(kernel) for kernel in (3, 5, 5))
        self.edges = nn.Conv2d(16, _WIDTH, 1, bias=False)
        nn.init.normal_(self.edges.weight, std=0.01)
        self._out_features = ["p2", "p3", "p4", "p5"]
        self._out_feature_strides = dict(zip(self._out_features, (4, 8, 16, 32), strict=True))
        self._out_feature_channels = dict.fromkeys(self._out_features, _WIDTH)

    @staticmethod
    def _trunk(pretrained: bool) -> tuple[nn.Sequential, nn.Sequential]:
        classifier = create_model(_TRUNK, pretrained=pretrained)
        return nn.Sequential(classifier.conv_stem, classifier.bn1), classifier.blocks[:5]

    def load_imagenet_weights(self) -> None:
        for own, trained in zip((self.stem, self.blocks), self._trunk(pretrained=True), strict=True):
            own.load_state_dict(trained.state_dict())

    @property
    def size_divisibility(self) -> int:
        return 32

    def forward(self, images: torch.Tensor) -> dict[str, torch.Tensor]:
        c2 = self.blocks[0](self.stem(images))
        c3 = self.blocks[1](c2)
        c4 = self.blocks[3](self.blocks[2](c3))
        p5 = self.refiners[2](self.laterals[2](self.blocks[4](c4)))
        p4 = self.refiners[1](self.laterals[1](c4) + functional.interpolate(p5, scale_factor=2))
        p3 = self.refiners[0](self.laterals[0](c3) + functional.interpolate(p4, scale_factor=2))
        return {"p2": functional.interpolate(p3, scale_factor=2).add_(self.edges(c2)), "p3": p3, "p4": p4, "p5": p5}


@RPN_HEAD_REGISTRY.register()
class PointwiseRPNHead(StandardRPNHead):
    """The stock head's 3x3 convolution would cost half as much as the whole trunk."""

    def _get_rpn_conv(self, in_channels: int, out_channels: int) -> nn.Module:
        return Conv2d(in_channels, out_channels, kernel_size=1, activation=nn.ReLU())
