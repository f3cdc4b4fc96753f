"""The files that `airflow connections export` and `airflow variables export` write, and those that people do."""

import contextlib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from kubedag.setting_names import CONNECTION, VARIABLE, key_of
from kubedag_cli.errors import BadInput

_QUOTED = re.compile(r"""(('|").*?\2)(\s+#.*)?""")

Pairs = list[tuple[str, Any]]


def read_export(path: Path, prefix: str, form: str | None) -> list[tuple[str, str]]:
    """Keys and their text. No error quotes the file, which holds secrets."""
    readers = {"json": _from_json, "yaml": _from_yaml, "yml": _from_yaml, "env": _from_env}
    form = form or path.name.rpartition(".")[2].lower()
    if form not in readers:
        raise BadInput(f"the name {path} does not end in .json, .yaml or .env: say which it is with --format")
    try:
        pairs = readers[form](sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes())
        if form == "env":
            pairs = list(_without_prefix(pairs, prefix))
        as_text = _connection if prefix == CONNECTION else _variable
        found = [(key, as_text(key, value)) for key, value in pairs]
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}") from None
    except (UnicodeError, yaml.reader.ReaderError):
        raise BadInput(f"{path} is not UTF-8 text: save it as that") from None
    except yaml.MarkedYAMLError as error:
        place = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInput(f"{path}{place}: this is not valid YAML; a value with special characters needs quotes") from None
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInput(f"{path}: {error}") from None
    if not found:
        raise BadInput(f"{path} holds no {'Connection' if prefix == CONNECTION else 'Variable'}")
    return found


def _from_json(data: bytes) -> Pairs:
    return _entries(json.loads(data, object_pairs_hook=_unique))


def _from_yaml(data: bytes) -> Pairs:
    return [pair for document in yaml.load_all(data, _AsWritten) if document is not None for pair in _entries(document)]


def _from_env(data: bytes) -> Pairs:
    pairs = []
    for number, raw in enumerate(data.splitlines(), 1):
        if not (line := raw.decode("utf-8-sig").strip()) or line.startswith("#"):
            continue
        key, equals, value = (part.strip() for part in line.removeprefix("export ").partition("="))
        if not key or not equals:
            raise ValueError(f"line {number} is not of the form KEY=VALUE")
        if value.startswith(("'", '"')):
            if not (found := _QUOTED.fullmatch(value)):
                raise ValueError(f"the value on line {number} starts with a quote, and does not end with one")
            quoted, value = found[1], found[1][1:-1]
            with contextlib.suppress(ValueError):  # Double quotes may hold escapes.
                value = json.loads(quoted)
        else:
            value = _without_comment(value)
        pairs.append((key, value))
    return pairs


def _without_comment(value: str) -> str:
    """A # inside JSON starts none."""
    end = 0
    with contextlib.suppress(ValueError):
        end = json.JSONDecoder().raw_decode(value)[1]
    return value[:end] + re.split(r"\s+#", value[end:])[0]


def _without_prefix(pairs: Pairs, prefix: str) -> Iterator[tuple[str, Any]]:
    """A file with Airflow's own names is a whole environment, of which only these settings are wanted."""
    if any(key.startswith((CONNECTION, VARIABLE)) for key, _ in pairs):
        return ((key_of(prefix, key), value) for key, value in pairs if key.startswith(prefix))
    return iter(pairs)


def _entries(document: Any) -> Pairs:
    if not isinstance(document, dict):
        raise ValueError("it must be a mapping from names to values, as Airflow exports")
    return [(key if isinstance(key, str) else json.dumps(key), value) for key, value in document.items()]


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is given twice")
        found[key] = value
    return found


def _connection(key: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if not isinstance(value, dict):
        raise ValueError(f"the Connection {key!r} is neither a URI nor a mapping of fields")
    fields = {"extra" if name == "extra_dejson" else name: each for name, each in value.items() if each is not None}
    fields.pop("conn_id", None)
    return json.dumps(fields, sort_keys=True)


def _variable(key: str, value: Any) -> str:
    # Airflow 3 wraps only those that have a description, so {"value": 1} is a Variable's own JSON.
    if isinstance(value, dict) and value.keys() == {"value", "description"}:
        value = value["value"]
    return value if isinstance(value, str) else json.dumps(value, indent=2)


class _AsWritten(yaml.SafeLoader):
    """YAML's own rules would turn the password 012345 into 5349, the country NO into false, and 1.10 into 1.1."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        _unique((key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<")
        return super().construct_mapping(node, deep)


def _scalar(loader: _AsWritten, node: yaml.ScalarNode) -> Any:
    text = loader.construct_scalar(node)
    with contextlib.suppress(ValueError):
        if json.dumps(value := json.loads(text.lower())) == text.lower():
            return value
    return text


for _kind in ("bool", "int", "float", "timestamp", "value"):
    _AsWritten.add_constructor(f"tag:yaml.org,2002:{_kind}", _scalar)
