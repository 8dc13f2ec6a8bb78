"""A clv.yml and the folders beside it."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from upath import UPath

from clv_tasks.config.reading import read_settings
from clv_tasks.config.settings import Settings


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: Settings

    @classmethod
    def open(cls, config: Path) -> "Workspace":
        return cls(config.absolute().parent.resolve(), read_settings(config))

    @property
    def state(self) -> Path:
        """Made on first use, for its owner alone: it holds addresses and the hashing key."""
        folder = self.root / ".clv"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @property
    def outbox(self) -> Path:
        return self.root / "outbox"

    @property
    def runs(self) -> UPath:
        location = self.settings.runs
        return UPath(location if "://" in location else self.root / location)


def sqlite_url(file: Path) -> str:
    """Escaped, because SQLAlchemy would cut the path at a ? and decode a %20."""
    return f"sqlite:///{quote(str(file), '/ ')}"
