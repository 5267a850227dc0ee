"""The names of the top-down models, and how their files are told from segmenters'."""

from pathlib import Path

METHODS = (
    "vpn", "vpn_no_transformer", "vpn_late_fusion", "vpn_geometric", "vpn_xfork", "vpn_top_view", "vpn_any_height",
    "vpn_free_space", "vpn_imitation",
)  # fmt: skip
CARD_KEY = "heightnav_top_down"


def is_top_down(name: str | Path) -> bool:
    """A method's name, or a file with a card: both ONNX and torch store its key as plain text."""
    path = Path(name)
    return str(name).lower() in METHODS or (path.is_file() and CARD_KEY.encode() in path.read_bytes())
