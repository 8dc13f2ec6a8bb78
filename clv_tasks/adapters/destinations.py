"""Where a campaign's files go. A file appears there whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from clv_tasks.errors import ClvError, TransientError, needs_extra
from clv_tasks.workspace import Workspace


class Destination(Protocol):
    """One campaign's folder."""

    @property
    def location(self) -> str: ...

    def has(self, name: str) -> bool: ...

    def put(self, name: str, content: bytes) -> None: ...

    def remove(self, name: str) -> None:
        """Does nothing if the file is not there."""


def partial_name(name: str) -> str:
    """The same at every attempt, so that a retry clears what a killed attempt left."""
    return f".{name}.partial"


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def location(self) -> str:
        return str(self.path)

    def has(self, name: str) -> bool:
        with self._explained():
            return (self.path / name).exists()

    def put(self, name: str, content: bytes) -> None:
        partial = self.path / partial_name(name)
        with self._explained():
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(self.path / name)
            finally:
                partial.unlink(missing_ok=True)
        # The ledger is about to say "delivered", which must still be true after a power cut.
        for folder in (self.path, self.path.parent):
            _sync(folder)

    def remove(self, name: str) -> None:
        with self._explained():
            for path in (self.path / name, self.path / partial_name(name)):
                path.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TransientError(
                f"Cannot write to {self.path}: {error.strerror}. Check its space and permissions, "
                "then retry."
            ) from None


def outbox(workspace: Workspace, campaign: str) -> Folder:
    """The default destination, and otherwise our own copy of what the vendor got."""
    return Folder(workspace.outbox.resolve() / campaign)


@contextmanager
def connect(workspace: Workspace, campaign: str) -> Iterator[Destination]:
    settings = workspace.settings.delivery
    if settings.sftp:
        with _needing_extra("sftp"):
            from clv_tasks.adapters.destinations_sftp import connect_sftp
        with connect_sftp(settings.sftp, workspace.root, campaign) as destination:
            yield destination
    elif settings.s3:
        with _needing_extra("s3"):
            from clv_tasks.adapters.destinations_s3 import connect_s3
        yield connect_s3(settings.s3, campaign)
    elif settings.folder:
        folder = (workspace.root / Path(settings.folder).expanduser()).resolve()
        # Making it would hide a share that is not mounted, and the vendor would get nothing.
        if folder != workspace.outbox.resolve() and not folder.is_dir():
            raise TransientError(f"delivery.folder ({folder}) is not there. Mount or create it.")
        yield Folder(folder / campaign)
    else:
        yield outbox(workspace, campaign)


@contextmanager
def _needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise ClvError(needs_extra(f"delivery.{extra}", extra)) from None


def _sync(folder: Path) -> None:
    with suppress(OSError):  # some network file systems cannot sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
