"""How one part of a Pod's manifest is laid over another. The SDK and the controller both do so."""

from typing import Any


def merge_pods(base: Any, patch: Any, field: str = "") -> Any:
    """Maps merge by key, named things by name, and envFrom adds up. Anything else is replaced, and null removes."""
    if isinstance(base, dict) and isinstance(patch, dict):
        merged = base | {key: merge_pods(base.get(key), value, key) for key, value in patch.items()}
        return {key: value for key, value in merged.items() if value is not None}
    if field == "envFrom" and isinstance(base, list) and isinstance(patch, list):
        return [*(item for item in base if item not in patch), *patch]
    key = "mountPath" if field == "volumeMounts" else "name"
    if _is_keyed(base, key) and _is_keyed(patch, key):
        named = {item[key]: item for item in base}
        for item in patch:
            # A variable has a value or a source, and a volume one kind, so those cannot be mixed.
            named[item[key]] = item if field in ("env", "volumes") else merge_pods(named.get(item[key]), item)
        return list(named.values())
    return patch


def _is_keyed(items: Any, key: str) -> bool:
    return isinstance(items, list) and all(isinstance(item, dict) and isinstance(item.get(key), str) for item in items)
