"""Where files go, and writing them safely."""

import hashlib
import json
import os
import re
import uuid
from pathlib import Path

GENERATOR_VERSION = 1  # Raise it with any change to the house that a seed produces. The shipped weights know version 1.
SHIPPED = "shipped"  # In place of a path, it names the weights inside the package.


def write_atomically(path: Path, content: bytes) -> None:
    """A kill or a full disk leaves the old content whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def file_name(text: str) -> str:
    """With an underscore for all but letters, digits, dots and hyphens."""
    return re.sub(r"[^\w.-]", "_", text)


def digest(*parts: object) -> str:
    """A short name for some plain values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:10]


def file_digest(path: str | Path) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def cache_folder(kind: str) -> Path:
    """For generated houses, or what is made from them."""
    cache = os.environ.get("HEIGHTNAV_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "heightnav"
    return Path(cache).expanduser().absolute() / f"{kind}-v{GENERATOR_VERSION}"


def configs_folder() -> Path:
    """Inside the package in an install, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
