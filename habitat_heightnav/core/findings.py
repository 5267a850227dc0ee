"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    topic: str
    verdict: Literal["ok", "note", "FAULT"]
    detail: str

    def __str__(self) -> str:
        return f"{self.verdict:5}  {self.topic}: {self.detail}"
