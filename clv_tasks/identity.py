"""Keyed hashes that stand for a person without naming them."""

import hmac


def keyed_hash(secret: bytes, kind: str, value: str) -> str:
    """`kind` keeps an id, an e-mail and an address apart even when their text is equal."""
    return hmac.digest(secret, f"{kind}:{value}".encode(), "sha256").hex()[:32]


def email_key(secret: bytes, email: str) -> str:
    """The customer id of someone whose key in the shop is their e-mail."""
    return keyed_hash(secret, "email", email.strip().lower())
