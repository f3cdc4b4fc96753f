"""Settings while DAG files are parsed: giving them to the files, and keeping their secrets out of the result."""

import asyncio
import contextlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Final

from kubedag.masking import forgetting, forms_of, known_secrets, redact, should_hide_value_for_key
from kubedag.setting_names import CONNECTION, VARIABLE, key_of
from kubedag_cli.errors import BadInput
from kubedag_cli.settings.places import BY_TASK, Held, opened
from kubedag_cli.target import Target

_UNMISTAKABLE: Final = 12

_offered: set[tuple[str, str]] = set()


@contextlib.contextmanager
def parse_environment(target: Target | None) -> Iterator[dict[str, str]]:
    """Puts the settings of the target's namespace, or with None the local ones, into the environment.

    Gives all the settings that then hold, for a parse in a container. Afterwards they are as they were.
    """
    before = _settings()
    # In a thread, since the caller may have a loop of its own.
    with ThreadPoolExecutor(1) as thread:
        held = thread.submit(asyncio.run, _read(target)).result()
    given = {name: each.text for name, each in held.items()}
    written = {name: each.text for name, each in held.items() if each.source == BY_TASK}
    settings = {name: text for name, text in {**given, **before, **written}.items() if text is not None}
    if broken := [name for name, text in settings.items() if "\0" in text]:
        raise BadInput(f"{broken[0]} holds a NUL character, with which no Pod can start")
    _offered.update(settings.items())
    _replace(settings)
    try:
        yield settings
    finally:
        _replace(before)


def refuse_secrets(manifest: dict[str, Any]) -> None:
    """Raises BadInput if the manifest, which anyone who may list DAGs can read, holds a secret from a setting."""
    spec = dict(manifest.get("spec", {}))
    # What the source spells out did not come from a setting: think of a test database with the password postgres.
    source = "\n".join((spec.pop("code", None) or {}).get("sources", {}).values())
    secrets = [secret for secret in {*known_secrets(), *_unread_secrets()} if secret not in source]
    for where, text in _texts({"metadata": manifest.get("metadata"), "spec": spec}, "") if secrets else ():
        if found := [secret for secret in secrets if secret in text]:
            for secret in sorted(found, key=len, reverse=True):
                where = where.replace(secret, "***")
            raise BadInput(
                f"{redact(where)} would hold a secret from a Connection or Variable, for all who can read the DAG. "
                "Read it inside the task, or write a template such as {{ var.value.KEY }} or {{ conn.ID.password }}"
            )


async def _read(target: Target | None) -> dict[str, Held]:
    async with opened(target) as place:
        return await place.read(partly=True)


def _settings() -> dict[str, str]:
    return {name: text for name, text in os.environ.items() if name.startswith((CONNECTION, VARIABLE))}


def _replace(settings: dict[str, str]) -> None:
    for name in _settings().keys() - settings.keys():
        del os.environ[name]
    os.environ.update(settings)


def _unread_secrets() -> Iterator[str]:
    """For files that read the environment directly, or were parsed elsewhere. A short one may match by chance."""
    from kubedag.connections import Connection

    for name, text in {*_offered, *_settings().items()}:
        secret = text if should_hide_value_for_key(key_of(VARIABLE, name)) else ""
        if name.startswith(CONNECTION):
            with forgetting(), contextlib.suppress(ValueError):
                secret = Connection.from_text(text).password or ""
        if len(secret) >= _UNMISTAKABLE:
            yield from (form for form in forms_of(secret) if len(form) >= _UNMISTAKABLE)


def _texts(value: Any, where: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"a key of {where}", str(key)
            yield from _texts(item, f"{where}.{key}".lstrip("."))
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _texts(item, f"{where}[{position}]")
    elif value is not None and not isinstance(value, bool):
        yield where, str(value)
