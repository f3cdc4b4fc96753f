"""Gives DAG files the settings that their tasks will have, while they are loaded."""

import contextlib
import os
from collections.abc import Iterator, Mapping

from kubedag.setting_names import CONNECTION, VARIABLE
from kubedag_cli.errors import BadInput
from kubedag_cli.source.options import Source
from kubedag_cli.target import Target
from kubedag_controller.local.home import SETTINGS, local_home


@contextlib.contextmanager
def parse_environment(source: Source) -> Iterator[None]:
    """No Pod sees the user's shell, so a namespace's settings go over it. Those of this machine go beneath it."""
    shell = _settings()
    given, written = _read(source.settings_of)
    flags = {name: shell[name] for name in source.env_names if name in shell}
    layered = (shell | given | flags if source.settings_of is not None else given | shell) | written
    settings = {name: text for name, text in layered.items() if text is not None}
    if broken := [name for name, text in settings.items() if "\0" in text]:
        raise BadInput(f"{broken[0]} holds a NUL character, with which no Pod can start")
    _replace(settings)
    try:
        yield
    finally:
        _replace(shell)


def _read(target: Target | None) -> tuple[dict[str, str | None], dict[str, str | None]]:
    """What users gave, and what tasks wrote."""
    if target is None and not (local_home() / SETTINGS).exists():
        return {}, {}
    import asyncio

    from kubedag_cli.settings.places import BY_TASK, LocalPlace, read_partly

    held = LocalPlace().held() if target is None else asyncio.run(read_partly(target))
    written = {name: each.text for name, each in held.items() if each.source == BY_TASK}
    return {name: each.text for name, each in held.items() if name not in written}, written


def _settings() -> dict[str, str]:
    return {name: text for name, text in os.environ.items() if name.startswith((CONNECTION, VARIABLE))}


def _replace(settings: Mapping[str, str]) -> None:
    for name in _settings().keys() - settings.keys():
        del os.environ[name]
    os.environ.update(settings)
