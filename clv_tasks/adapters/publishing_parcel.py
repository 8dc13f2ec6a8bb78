"""What a vendor gets: one file, and a manifest that says the file is complete."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from clv_tasks.adapters.destinations import Destination
from clv_tasks.adapters.encryption import encrypt, read_public_keys
from clv_tasks.adapters.ledger import Publication
from clv_tasks.config.layout import Layout
from clv_tasks.mailing.layout import render
from clv_tasks.workspace import Workspace

MANIFEST = "manifest.json"
SENT_PIECES = "sent.parquet"  # in the run folder: the rows of the vendor's file


@dataclass(frozen=True)
class Parcel:
    content: bytes
    manifest: dict[str, Any]


def packaging_of(workspace: Workspace) -> dict[str, Any]:
    """Kept in the ledger, so that our copy can be packed the same way after an erasure."""
    key_file = workspace.settings.delivery.encrypt_to
    keys = read_public_keys(workspace.root / Path(key_file).expanduser()) if key_file else None
    layout = workspace.settings.mailing.layout.model_dump(mode="json", exclude_defaults=True)
    return {"layout": layout, "public_keys": keys}


def pack(pieces: pd.DataFrame, packaging: dict[str, Any], heading: dict[str, Any]) -> Parcel:
    """The manifest is `heading`, followed by a description of the file."""
    layout = Layout.model_validate(packaging["layout"])
    name, content, encryption = layout.file_name, render(pieces, layout), None
    if packaging["public_keys"]:
        plain = _sha256(content)
        content, recipients = encrypt(content, packaging["public_keys"])
        name, encryption = f"{name}.gpg", {"recipients": recipients, "decrypted_sha256": plain}
    counts = pieces["key_code"].value_counts().sort_index()
    description = {
        "file": name,
        "bytes": len(content),
        "sha256": _sha256(content),
        "encryption": encryption,
        "pieces": len(pieces),
        "key_codes": {code: int(count) for code, count in counts.items()},
    }
    return Parcel(content, heading | description)


def deliver(parcel: Parcel, destination: Destination, replaced: Iterable[Publication] = ()) -> None:
    """The manifest goes first and comes last, so it never stands beside another file."""
    withdraw(replaced, destination)
    destination.put(parcel.manifest["file"], parcel.content)
    destination.put(MANIFEST, json.dumps(parcel.manifest, indent=2).encode() + b"\n")


def withdraw(publications: Iterable[Publication], destination: Destination) -> None:
    destination.remove(MANIFEST)
    for name in {publication.manifest["file"] for publication in publications}:
        destination.remove(name)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
