"""The small functions and markers that providers and DAG files take from `airflow.utils`."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, TypeVar

from kubedag.definitions.arguments import NOTSET as NOTSET
from kubedag.definitions.arguments import ArgNotSet

_T = TypeVar("_T")

SET_DURING_EXECUTION = ArgNotSet("SET_DURING_EXECUTION")
"""Stands for an argument that a decorated function will supply."""


def is_arg_set(value: object) -> bool:
    return not isinstance(value, ArgNotSet)


def apply_defaults(init: _T) -> _T:
    """Airflow 1.10 needed this on an operator's `__init__`. BaseOperator now does the same for every subclass."""
    return init


def poke_mode_only(cls: Any) -> Any:
    """Marks a sensor that keeps state between pokes, which rescheduling would lose."""

    def refuse_others(_: object, mode: str) -> None:
        if mode != "poke":
            raise ValueError(f"{cls.__name__} works only with mode='poke', not {mode!r}")

    cls.mode = property(lambda _: "poke", refuse_others)
    return cls


def context_merge(context: MutableMapping[str, Any], *args: Any, **kwargs: Any) -> None:
    context.update(*args, **kwargs)


def context_to_airflow_vars(context: Mapping[str, Any], in_env_var_format: bool = False) -> dict[str, str]:
    from kubedag.execution.surroundings import facts_of

    facts = facts_of(context["ti"])
    if in_env_var_format:
        return facts
    return {name.lower().replace("_", ".", 2): value for name, value in facts.items()}


def merge_dicts(dict1: dict[Any, Any], dict2: dict[Any, Any]) -> dict[Any, Any]:
    """A new dict in which the second wins, at every depth."""
    merged = dict(dict1)
    for key, value in dict2.items():
        both_dicts = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge_dicts(merged[key], value) if both_dicts else value
    return merged


def prune_dict(val: Any, mode: str = "strict") -> Any:
    """A copy without None at any depth or, with `mode="truthy"`, without anything false."""
    if mode not in ("strict", "truthy"):
        raise ValueError(f"mode must be 'strict' or 'truthy', not {mode!r}")

    def stays(item: object) -> bool:
        return item is not None if mode == "strict" else bool(item)

    if isinstance(val, dict):
        return {key: pruned for key, item in val.items() if stays(pruned := prune_dict(item, mode))}
    if isinstance(val, list):
        return [pruned for item in val if stays(pruned := prune_dict(item, mode))]
    return val


def exactly_one(*args: object) -> bool:
    return sum(map(bool, args)) == 1


def at_most_one(*args: object) -> bool:
    return sum(is_arg_set(each) and bool(each) for each in args) <= 1


def is_container(obj: object) -> bool:
    return isinstance(obj, Iterable) and not isinstance(obj, str)


def chunks(items: Sequence[_T], chunk_size: int) -> Iterator[Sequence[_T]]:
    if chunk_size < 1:
        raise ValueError("chunk_size must be at least 1")
    return (items[start : start + chunk_size] for start in range(0, len(items), chunk_size))


def to_boolean(astring: str | None) -> bool:
    return (astring or "").strip().lower() in ("true", "t", "yes", "y", "on", "1")
