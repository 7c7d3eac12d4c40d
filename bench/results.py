"""What compare.py has measured on one device, and its JSON file."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from timing import Row


@dataclass
class Run:
    device: str
    kind: str  # "gpu" or "cpu"
    driver: str = ""
    cores: int = 0  # of the host
    versions: dict[str, str] = field(default_factory=dict)  # of the peers
    sections: dict[str, list[Row]] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """PoCL puts the names of its own driver and target before the processor's."""
        name = re.sub(r"^(pthread|cpu)(-[a-z0-9]+)*-|\((R|TM)\)", "", self.device)
        return name if self.kind == "gpu" else f"{name}, {self.cores} cores"

    @property
    def setup(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in sorted(self.versions.items()))
        return f"{self.title}, driver {self.driver}. {versions}."

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> Run:
        fields = json.loads(path.read_text())
        sections = {name: [Row(**row) for row in rows] for name, rows in fields.pop("sections").items()}
        return Run(**fields, sections=sections)
