"""From a method's settings to its files. Each stage's folder is named by all that decides its weights."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from filelock import FileLock
from torch import nn

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import digest
from habitat_heightnav.data.cross_view.folders import ViewSet
from habitat_heightnav.data.cross_view.samples import Samples
from habitat_heightnav.topdown.card import Card
from habitat_heightnav.topdown.networks.checkpoints import build, example_inputs, save_network
from habitat_heightnav.training.topdown.adapt import adapt
from habitat_heightnav.training.topdown.export import export
from habitat_heightnav.training.topdown.feed import Feed
from habitat_heightnav.training.topdown.fit import fit
from habitat_heightnav.training.topdown.settings import Settings, make_card


@dataclass(frozen=True)
class Data:
    """Targets need no labels. `validation` serves only to keep the best epoch."""

    sources: Sequence[ViewSet]
    targets: Sequence[ViewSet] = ()
    validation: Sequence[ViewSet] = ()


def _stage(out: Path, name: str, feed: Feed, *recipe: object) -> Path:
    return out / "stages" / f"{name}-{digest([(own.views.digest, own.mask_source) for own in feed.parts], *recipe)}"


def _trained(card: Card, settings: Settings, data: Data, out: Path) -> tuple[nn.Module, Path]:
    torch.manual_seed(settings.seed)
    network = build(card).eval()
    if card.network == "late_fusion":  # Its members are the plain networks, which may be trained already.
        plain = [replace(settings, network="vpn", modalities=[name]) for name in card.modalities]
        members = [_trained(make_card("vpn", own, data.sources), own, data, out)[0] for own in plain]
        network.members = nn.ModuleList(members)
        return network, out
    with torch.no_grad():
        feed = Feed(data.sources, card, settings, network(example_inputs(card)).shape[-1])
    recipe = replace(card, method="").to_json(), asdict(settings.training), settings.seed
    folder = _stage(out, card.network, feed, *recipe, [own.digest for own in data.validation])
    with FileLock(folder.with_suffix(".lock")):
        validation = [Samples(own, card, settings.mask_weights) for own in data.validation]
        fit(network, card, feed, validation, settings.training, folder, settings.seed)
    return network, folder


def train(method: str, settings: Settings, data: Data, out: Path, tag: str, command: str) -> Path:
    """Writes a checkpoint and its export, and returns the export. With targets, the network is adapted to them."""
    card = make_card(method, settings, data.sources)
    if data.targets and card.network in ("late_fusion", "imitation"):
        raise HeightnavError(f"{method} cannot be adapted")
    if card.network == "imitation" and (card.views != 4 or not settings.training.symmetries):
        raise HeightnavError(f"{method} needs views=4 and training.symmetries=true")
    if any(
        own.path.samefile(source.path) and own.samples == source.samples
        for own in data.targets
        for source in data.sources
    ):
        raise HeightnavError("--target names the source's own samples")
    target = Feed(data.targets, card, settings, 0) if data.targets else None
    network, folder = _trained(card, settings, data, out)
    if target:
        folder = _stage(out, "adapted", target, folder.name, asdict(settings.adaptation))
        source = Feed(data.sources, card, settings, settings.adaptation.side_px)
        torch.manual_seed(settings.seed)
        with FileLock(folder.with_suffix(".lock")):
            adapt(network, len(card.classes), source, target, settings.adaptation, folder, settings.seed)
    name, card = method + (tag and f"-{tag}"), replace(card, command=command)
    save_network(out / f"{name}.pth", network, card)
    export(network, card, out / f"{name}.onnx")
    return out / f"{name}.onnx"
