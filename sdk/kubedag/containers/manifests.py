"""Parts of a Pod, given as the Kubernetes client's objects or as dicts, turned into what a manifest holds."""

import re
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Any, Final

from kubedag.exceptions import AirflowException
from kubedag.wire import TASK_CONTAINER
from kubedag.xcom import LazySequence

Manifest = dict[str, Any]

_USERS_KEYS: Final = frozenset(
    {"labels", "annotations", "nodeSelector", "matchLabels", "limits", "requests", "volumeAttributes", "options"}
)
OLD_RESOURCES: Final = {
    "request_cpu": ("requests", "cpu"),
    "request_memory": ("requests", "memory"),
    "request_ephemeral_storage": ("requests", "ephemeral-storage"),
    "limit_cpu": ("limits", "cpu"),
    "limit_memory": ("limits", "memory"),
    "limit_ephemeral_storage": ("limits", "ephemeral-storage"),
    "limit_gpu": ("limits", "nvidia.com/gpu"),
}
_CAPITALS: Final = {
    each.lower(): each for each in ("API", "FQDN", "ID", "IO", "IP", "IPC", "PID", "URI", "UUID", "WWNs")
}


def fields_of(value: Any) -> Mapping[str, str] | None:
    """For one of the client's objects, each attribute's name in a manifest. The client itself is never imported."""
    fields = getattr(type(value), "attribute_map", None)
    return fields if isinstance(fields, Mapping) else None


def plain(value: Any, field: str = "") -> Any:
    """Dicts may spell their keys as Python or as YAML does. What is None is left out."""
    if fields := fields_of(value):
        value = {name: getattr(value, attribute, None) for attribute, name in fields.items()}
    elif hasattr(value, "manifest"):
        value = value.manifest()
    if isinstance(value, Mapping):
        given = {str(key): item for key, item in value.items() if item is not None}
        if field in _USERS_KEYS:
            return {key: str(item) for key, item in given.items()}
        return {_camel(key): plain(item, _camel(key)) for key, item in given.items()}
    if isinstance(value, list | tuple | LazySequence):
        return [plain(item) for item in value]
    return value.value if isinstance(value, Enum) else value


def _camel(key: str) -> str:
    first, *others = key.removeprefix("_").split("_")
    return first + "".join(_CAPITALS.get(word.lower(), word.capitalize()) for word in others)


def given(**fields: Any) -> Manifest:
    """Without those that are unset or empty, which would replace a template's."""
    return {name: value for name, value in plain(fields).items() if value not in ([], {}, "")}


def containers_of(pod: Manifest) -> list[Manifest]:
    return [each for name in ("initContainers", "containers") for each in pod.get("spec", {}).get(name, ())]


def resources(value: Any) -> Manifest:
    """Also from Airflow 1.10's flat form, such as `{"request_cpu": "1"}`."""
    if not isinstance(value, Mapping) or value.keys().isdisjoint(OLD_RESOURCES):
        return dict(plain(value or {}))
    found: Manifest = {}
    for name, (kind, resource) in OLD_RESOURCES.items():
        if value.get(name) is not None:
            found.setdefault(kind, {})[resource] = str(value[name])
    return found


def variables(value: Any) -> list[Manifest]:
    """Environment variables, from a dict of values or a list."""
    if isinstance(value, Mapping):
        return [{"name": str(name), "value": "" if text is None else str(text)} for name, text in value.items()]
    listed = plain(value or [])
    if not isinstance(listed, list) or not all(isinstance(each, dict) and "name" in each for each in listed):
        raise TypeError("Environment variables must be a dict of values, or a list of V1EnvVar")
    return [each | ({"value": str(each["value"])} if "value" in each else {}) for each in listed]


def pull_secrets(value: Any) -> list[Any]:
    """From a list, or from names with commas between them."""
    names = re.findall(r"[^,\s]+", value) if isinstance(value, str) else value or ()
    return [{"name": each} if isinstance(each, str) else each for each in names]


def words(value: Any, name: str) -> list[str]:
    if value is not None and not isinstance(value, list | tuple | LazySequence):
        raise TypeError(f"{name} must be a list, not {type(value).__name__}")
    return [str(word) for word in value or ()]


def verbatim(text: str) -> str:
    """The kubelet would expand $(NAME) and halve $$."""
    return text.replace("$", "$$")


def template(pod: Any, container: str = "base") -> Manifest:
    """A whole Pod as a layer. The container of that name, or else the first, is the task's."""
    whole = plain(pod)
    if not isinstance(whole, dict):
        raise TypeError(f"A Pod must be a V1Pod or a dict, not {type(pod).__name__}")
    metadata, spec = whole.get("metadata", {}), whole.get("spec", {})
    if containers := spec.get("containers"):
        next((each for each in containers if each.get("name") == container), containers[0])["name"] = TASK_CONTAINER
    return given(metadata=given(labels=metadata.get("labels"), annotations=metadata.get("annotations")), spec=spec)


def read_pod(name: str, folder: str) -> Any:
    """From a file, whose path may be relative to the DAG's folder, or from YAML given in place of a path."""
    import yaml

    try:
        return yaml.safe_load(name if re.search(r"\n|: ", name) else Path(folder, name).read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise AirflowException(f"pod_template_file cannot be read: {error}") from None
