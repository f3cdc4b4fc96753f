"""YAML as kubectl reads it, so that a file means the same locally as on a cluster.

PyYAML's own rules differ on dates, on y and n, on 1e3 and on 12:30.
"""

import contextlib
import math
import re
from typing import Any, Final

import yaml
from yaml.constructor import ConstructorError

_TAG: Final = "tag:yaml.org,2002:"
_SCALARS: Final = {
    "bool": "y|Y|yes|Yes|YES|n|N|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF",
    "int": "[-+]?(0[xX][0-9a-fA-F_]+|0[oO][0-7_]+|0[bB][01_]+|0[0-7_]*|[1-9][0-9_]*)",
    "float": r"[-+]?(\.[0-9]+|[0-9][0-9_]*(\.[0-9_]*)?)([eE][-+]?[0-9]+)?",
    "null": "~|null|Null|NULL|",
    "merge": "<<",
}


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {}  # noqa: RUF012 - PyYAML's own way to start from no rules
    yaml_constructors = {}  # noqa: RUF012 - a resource is JSON, which has no sets, bytes or dates

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        if not isinstance(node, yaml.MappingNode):
            return super().construct_mapping(node, deep)  # It words the error.
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                hint = "text that starts with {{ needs quotes"
                raise ConstructorError(None, None, f"a key must be text; {hint}", key.start_mark)
            if key.tag == f"{_TAG}bool" and key.value not in ("true", "false"):
                raise ConstructorError(None, None, f"YAML reads {key.value} as true or false: quote it", key.start_mark)
            if key.value in seen and key.value != "<<":
                raise ConstructorError(None, None, f"the key {key.value!r} is given twice", key.start_mark)
            seen.add(key.value)
        mapping = super().construct_mapping(node, deep)
        # The API server keeps maps sorted, under text keys.
        return dict(sorted(((_key(key), value) for key, value in mapping.items()), key=lambda item: item[0]))


def _key(key: object) -> str:
    return str(key).lower() if isinstance(key, bool) else str(key)


def _truth(loader: _Loader, node: yaml.ScalarNode) -> bool:
    return loader.construct_scalar(node).lower() in ("y", "yes", "true", "on")


def _number(loader: _Loader, node: yaml.ScalarNode) -> int | float | str:
    """What only looks like one stays text, as the commit 12e4567 does."""
    text = loader.construct_scalar(node).replace("_", "")
    with contextlib.suppress(ValueError):
        if node.tag == f"{_TAG}int":
            return int(text, 8 if re.fullmatch("[-+]?0[0-7]+", text) else 0)
        if math.isfinite(number := float(text)):
            return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return str(node.value)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def analyze_scalar(self, scalar: str) -> Any:
        analysis = super().analyze_scalar(scalar)
        # PyYAML gives up on block style for tabs and trailing spaces, which source code has and blocks keep.
        if scalar.strip() and scalar.replace("\n", "").replace("\t", "").isprintable() and scalar[0] != "\t":
            analysis.allow_block = True
        return analysis


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # Other line breaks survive only as escapes.
    style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
    return dumper.represent_scalar(f"{_TAG}str", text, style)


def _list(dumper: _Dumper, items: list[Any]) -> yaml.SequenceNode:
    short = all(isinstance(item, str | int) for item in items) and len(str(items)) < 80
    return dumper.represent_sequence(f"{_TAG}seq", items, flow_style=short)


for _name, _pattern in _SCALARS.items():
    # The dumper keeps PyYAML's rules too, and so quotes whatever either might misread.
    for _kind in (_Loader, _Dumper):
        _kind.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})$"), None)
for _tag in (None, *(_TAG + name for name in ("null", "str", "seq", "map"))):
    _Loader.yaml_constructors[_tag] = yaml.CSafeLoader.yaml_constructors[_tag]
_Loader.add_constructor(f"{_TAG}bool", _truth)
_Loader.add_constructor(f"{_TAG}int", _number)
_Loader.add_constructor(f"{_TAG}float", _number)
_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)


def load(data: bytes) -> list[Any]:
    """Raises yaml.YAMLError."""
    return [document for document in yaml.load_all(data, _Loader) if document is not None]


def dump(documents: list[dict[str, Any]]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
