"""The secrets that this process has read, so that what it prints can leave them out."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

MASK = "***"
_SHORTEST = 5
"""Hiding every "a" or "123" would ruin a log and give the secret away."""
_SENSITIVE = (
    *("password", "passwd", "passphrase", "secret", "token", "authorization", "credential"),
    *("api_key", "apikey", "access_key", "private_key", "keyfile_dict", "service_account"),
)

_secrets: set[str] = set()


def should_hide_value_for_key(name: object) -> bool:
    """Whether a variable or field of this name is taken to hold a secret."""
    if not isinstance(name, str):
        return False
    extra = os.environ.get("AIRFLOW__CORE__SENSITIVE_VAR_CONN_NAMES", "").lower().replace(",", " ").split()
    return any(word in name.lower().replace("-", "_") for word in (*_SENSITIVE, *extra))


def mask_secret(secret: object, name: str | None = None) -> None:
    """Remember a secret. With a `name`, or inside a dict, only what has a sensitive name counts."""
    if isinstance(secret, Mapping):
        for key, value in secret.items():
            mask_secret(value, name if should_hide_value_for_key(name) else str(key))
    elif isinstance(secret, str):
        if len(secret) >= _SHORTEST and (name is None or should_hide_value_for_key(name)):
            _secrets.add(secret)
    elif isinstance(secret, Iterable):
        for each in secret:
            mask_secret(each, name)


def redact(value: Any, name: str | None = None, max_depth: int | None = None, replacement: str = MASK) -> Any:
    """A copy without the known secrets, and without text that has a sensitive name. `max_depth` sets no limit."""
    hidden = should_hide_value_for_key(name)
    if isinstance(value, str):
        if hidden:
            return replacement
        for secret in sorted(_secrets, key=len, reverse=True):  # One secret may hold another.
            value = value.replace(secret, replacement)
        return value
    if isinstance(value, Mapping):
        return {key: redact(item, name if hidden else key, None, replacement) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        items = [redact(item, name, None, replacement) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value
