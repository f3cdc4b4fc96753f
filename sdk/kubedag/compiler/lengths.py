"""Tells the controller where each expansion's length comes from, so that it can expand without running user code."""

from collections.abc import Sequence
from typing import Any

from kubedag.definitions.expansion import Expansion, Product
from kubedag.definitions.params import DagParam
from kubedag.definitions.references import (
    Collection,
    ConcatXComArg,
    FlatXComArg,
    LiteralValue,
    MapXComArg,
    PlainXComArg,
    XComArg,
    ZipXComArg,
)
from kubedag.definitions.sequences import NO_FILL, as_items


def expansion_fields(expansion: Expansion | None, outer: Sequence[Expansion]) -> dict[str, Any]:
    """`expand` or `expandKwargs`, for an expansion inside the `outer` ones."""
    if expansion is None:
        return {}
    sources = [_source(source, outer) for source in expansion.sources]
    if isinstance(expansion, Product):
        return {"expand": dict(zip(expansion.names, sources, strict=True))}
    return {"expandKwargs": sources[0]}


def _source(source: XComArg, outer: Sequence[Expansion]) -> dict[str, Any]:
    match source:
        case Collection():
            return {"length": len(source.written)}
        case LiteralValue():
            return {"length": len(as_items(source.value))}
        case DagParam():
            return {"fromParam": source.name}
        case MapXComArg(sources=[inner]):
            return _source(inner, outer)
        case ZipXComArg():
            fill = {} if source.fillvalue is NO_FILL else {"fill": None}
            return {"zip": [_source(each, outer) for each in source.sources], **fill}
        case ConcatXComArg():
            return {"concat": [_source(each, outer) for each in source.sources]}
        case PlainXComArg() if not _is_gathered(source, outer) or _is_by_keys(source):
            return _from_task(source)
        case FlatXComArg(sources=[PlainXComArg() as inner]) if _is_gathered(inner, outer) and _is_by_keys(inner):
            return {**_from_task(inner), "flatten": True}
    return {"computed": sorted(task.task_id for task in source.roots)}


def _from_task(reference: PlainXComArg) -> dict[str, Any]:
    return {"fromTask": reference.operator.task_id, **({"path": list(reference.path)} if reference.path else {})}


def _is_gathered(reference: PlainXComArg, outer: Sequence[Expansion]) -> bool:
    return reference.operator.shared_depth(outer) < len(reference.operator.expansion_path)


def _is_by_keys(reference: PlainXComArg) -> bool:
    """Text subscripts apply to each instance of a mapped task, whereas a number picks one of them."""
    return all(isinstance(step, str) for step in reference.path)
