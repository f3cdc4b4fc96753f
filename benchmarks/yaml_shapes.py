"""The DAGs of dags/shapes.py as someone would write them in YAML."""

from typing import Any

from kubedag_controller.resources.base import API_VERSION

Spec = dict[str, Any]

_NUMBERS = "def numbers(count):\n    return list(range(count))\n"
_ADD = "def add(a, b=1):\n    return a + b\n"
_EXPECT = "def expect(values, count):\n    assert len(list(values)) == count\n"
_TALK = """def talk(count):
    for number in range(count):
        print("this is line", number, "of a task that has much to say")
"""


def manifest(name: str, shape: str, size: int) -> Spec:
    return {"apiVersion": API_VERSION, "kind": "DAG", "metadata": {"name": name}, "spec": _spec(shape, size)}


def _spec(shape: str, size: int) -> Spec:
    half, groups = size // 2, []
    match shape:
        case "tasks":
            tasks = [_add(f"add_{number}", args={"a": number}) for number in range(size)]
            tasks.append(_expect([_from(each["id"]) for each in tasks], size))
        case "chain":
            tasks = [_add(f"add_{at}", args={"a": _from(f"add_{at - 1}") if at else 0}) for at in range(size)]
        case "group":
            groups = [{"id": "twice", "expand": {"a": _from("many")}}]
            first = _add("first", group="twice", args={"a": {"fromItem": "a"}})
            second = _add("second", group="twice", args={"a": _from("first")})
            tasks = [_numbers("many", half), first, second, _expect(_from("second"), half)]
        case "cross":
            pairs = _add("pairs", expand={"a": _from("many"), "b": _from("two")})
            tasks = [_numbers("many", half), _numbers("two", 2), pairs, _expect(_from("pairs"), half * 2)]
        case "maps":
            first, second = _add("first", expand={"a": _from("many")}), _add("second", expand={"a": _from("first")})
            tasks = [_numbers("many", half), first, second, _expect(_from("second"), half)]
        case "flatten":
            lists = {"id": "lists", "python": _NUMBERS, "expand": {"count": [1] * half}}
            items = _add("items", expand={"a": _from("lists") | {"flatten": True}})
            tasks = [lists, items, _expect(_from("items"), half)]
        case "logs":
            tasks = [{"id": "talk", "python": _TALK, "args": {"count": size}}]
        case _:
            raise ValueError(f"no shape {shape!r}")
    return {"tasks": tasks} | ({"groups": groups} if groups else {})


def _from(task: str) -> Spec:
    return {"fromTask": task}


def _numbers(name: str, count: int) -> Spec:
    return {"id": name, "python": _NUMBERS, "args": {"count": count}}


def _add(name: str, **fields: Any) -> Spec:
    return {"id": name, "python": _ADD, **fields}


def _expect(values: Any, count: int) -> Spec:
    return {"id": "expect", "python": _EXPECT, "args": {"values": values, "count": count}}
