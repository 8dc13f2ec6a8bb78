"""OpenPGP encryption to a vendor's public key, by GnuPG with a keyring of its own."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gnupg

from clv_tasks.errors import ClvError


def read_public_keys(path: Path) -> str:
    """The keys of a binary or armoured file, as armoured text. A private key is left behind."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ClvError(
            f"Cannot read {path}: {error.strerror}. Point delivery.encrypt_to at the vendor's "
            "public key."
        ) from None
    with _keyring(content) as (gpg, fingerprints):
        return gpg.export_keys(fingerprints)


def encrypt(content: bytes, public_keys: str) -> tuple[bytes, list[str]]:
    """The message, and the fingerprints of the keys that can open it."""
    with _keyring(public_keys.encode()) as (gpg, fingerprints):
        # Naming the key in clv.yml is the act of trust.
        result = gpg.encrypt(content, fingerprints, always_trust=True, armor=False)
    if not result.ok:
        raise ClvError(
            f"Cannot encrypt to the key in delivery.encrypt_to ({result.status}). It may have "
            "expired, been revoked, or be for signing only. Ask the vendor for a current key."
        )
    return result.data, fingerprints


@contextmanager
def _keyring(keys: bytes) -> Iterator[tuple[gnupg.GPG, list[str]]]:
    if not shutil.which("gpg"):
        raise ClvError("delivery.encrypt_to needs the gpg program. Install GnuPG.")
    with tempfile.TemporaryDirectory() as home:
        # With no agent and no key server, nothing outlives the call or leaves the machine.
        gpg = gnupg.GPG(gnupghome=home, options=["--no-autostart", "--disable-dirmngr"])
        gpg.import_keys(keys)
        if not (fingerprints := [key["fingerprint"] for key in gpg.list_keys()]):
            raise ClvError(
                "delivery.encrypt_to holds no OpenPGP key. Ask the vendor for the output of "
                "`gpg --export --armor`."
            )
        yield gpg, fingerprints
