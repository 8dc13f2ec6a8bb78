"""Keyed hashes that stand for a person without naming them."""

import hashlib


def keyed_hash(secret: bytes, kind: str, value: str) -> str:
    """`kind` keeps an id, an e-mail and an address apart even when their text is equal."""
    return hashlib.blake2b(f"{kind}:{value}".encode(), key=secret, digest_size=16).hexdigest()


def email_key(secret: bytes, email: str) -> str:
    """The customer id of someone whose key in the shop is their e-mail."""
    return keyed_hash(secret, "email", email.strip().lower())
