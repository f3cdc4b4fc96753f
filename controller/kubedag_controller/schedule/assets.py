"""The `assets` condition: a name, a list that needs all of its parts, {all: [...]} or {any: [...]}."""

from collections.abc import Collection
from typing import Any

from kubedag_controller.resources.problems import Invalid
from kubedag_controller.resources.schedule import Scheduling


def asset_names(spec: Scheduling) -> set[str]:
    return set() if spec.assets is None else _names(spec.assets)


def assets_ready(spec: Scheduling, updated: Collection[str]) -> bool:
    return spec.assets is not None and _holds(spec.assets, updated)


def assets_text(condition: Any, *, nested: bool = False) -> str:
    if isinstance(condition, str):
        return condition
    needs_all, parts = _split(condition)
    if len(parts) == 1:
        return assets_text(parts[0], nested=nested)
    text = (" & " if needs_all else " | ").join(assets_text(part, nested=True) for part in parts)
    return f"({text})" if nested else text


def _names(condition: Any) -> set[str]:
    if isinstance(condition, str) and condition.strip():
        return {condition}
    return {name for part in _split(condition)[1] for name in _names(part)}


def _holds(condition: Any, updated: Collection[str]) -> bool:
    if isinstance(condition, str):
        return condition in updated
    needs_all, parts = _split(condition)
    return (all if needs_all else any)(_holds(part, updated) for part in parts)


def _split(condition: Any) -> tuple[bool, list[Any]]:
    """Whether it needs all of its parts, and those parts."""
    match condition:
        case [_, *_]:
            return True, list(condition)
        case {"all": [_, *_] as parts} | {"any": [_, *_] as parts} if len(condition) == 1:
            return "all" in condition, list(parts)
    raise Invalid(
        f"assets: {condition!r:.80} is not a name, a list of names, {{all: [...]}} or {{any: [...]}}, "
        "with at least one name in each list"
    )
