"""Keeps the secrets of Connections and Variables out of manifests, which all who may list DAGs can read."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kubedag.masking import UNMISTAKABLE, forgetting, known_secrets, mask_secret, redact, texts_in
from kubedag_runner.secrecy import mask_environment


class SecretInManifest(Exception):
    pass


def mask_unread() -> None:
    """For files that read the environment directly. A short secret counts only once read, as it may match by chance."""
    with forgetting():
        mask_environment()
        long = [secret for secret in known_secrets() if len(secret) >= UNMISTAKABLE]
    mask_secret(long)


def refuse_secrets(spec: dict[str, Any], sources: Iterable[Path]) -> None:
    """What the sources spell out did not come from a setting: think of a test database whose password is postgres."""
    secrets = known_secrets()
    for where, text in texts_in(spec, "spec") if secrets else ():
        for secret in (each for each in secrets if each in text):
            if not any(secret.encode(errors="replace") in path.read_bytes() for path in sources):
                raise SecretInManifest(
                    f"{redact(where)} would show a secret from a Connection or Variable to all who can read the DAG. "
                    "Read it inside the task, or write a template such as {{ var.value.KEY }} or {{ conn.ID.password }}"
                )
