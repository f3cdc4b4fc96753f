"""The CustomResourceDefinitions, generated from the models. `make generate` writes them to crds/."""

from typing import Any

from pydantic import BaseModel

from kubedag_controller.resources.action import ActionSpec, ActionStatus
from kubedag_controller.resources.base import GROUP, VERSION
from kubedag_controller.resources.dag import DagSpec
from kubedag_controller.resources.dagrun import RunSpec
from kubedag_controller.resources.pool import PoolSpec, PoolStatus
from kubedag_controller.resources.status import DagStatus, RunStatus

Schema = dict[str, Any]

# Defaults stay out so that a stored resource holds only what its author wrote.
_DROPPED = ("title", "default", "$defs")


def _structural(schema: Schema, definitions: Schema) -> Schema:
    """Rewrite pydantic's JSON Schema as the subset that Kubernetes accepts."""
    schema = dict(schema)
    if "anyOf" in schema:
        (only,) = (branch for branch in schema.pop("anyOf") if branch != {"type": "null"})
        schema = only | schema
    if "$ref" in schema:
        schema = definitions[schema.pop("$ref").rpartition("/")[2]] | schema
    if schema.get("additionalProperties") is False:
        del schema["additionalProperties"]
    if "properties" in schema:
        schema["properties"] = {name: _structural(field, definitions) for name, field in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if key in schema:
            schema[key] = _structural(schema[key], definitions)
    return {key: value for key, value in schema.items() if key not in _DROPPED}


def _schema(model: type[BaseModel], description: str) -> Schema:
    schema = model.model_json_schema()
    return _structural(schema, schema.get("$defs", {})) | {"description": description}


def _column(name: str, path: str, kind: str = "string") -> Schema:
    return {"name": name, "type": kind, "jsonPath": path}


def _crd(kind: str, description: str, spec: Schema, status: Schema, columns: list[Schema], message: str) -> Schema:
    plural = f"{kind.lower()}s"
    root = {
        "description": description,
        "type": "object",
        "required": ["spec"],
        "properties": {"spec": spec, "status": status},
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            *columns,
            _column("Age", ".metadata.creationTimestamp", "date"),
            _column("Message", message),
        ],
        "schema": {"openAPIV3Schema": root},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural, "singular": kind.lower(), "categories": ["kubedag"]},
            "versions": [version],
        },
    }


def _immutable(kind: str) -> Schema:
    rule = {"rule": "self == oldSelf", "message": f"a {kind} cannot be changed: create a new one"}
    return {"x-kubernetes-validations": [rule]}


def definitions() -> list[Schema]:
    ready = '.status.conditions[?(@.type=="Ready")]'
    return [
        _crd(
            "DAG",
            "A pipeline: tasks, and the order and values between them.",
            _schema(DagSpec, "The tasks and how to run them."),
            _schema(DagStatus, "Whether the DAG can run."),
            [
                _column("Ready", f"{ready}.status"),
                _column("Schedule", ".status.schedule"),
                _column("Paused", ".status.paused", "boolean"),
                _column("Last-Result", ".status.lastResult"),
                _column("Next-Run", ".status.nextRun"),
            ],
            f"{ready}.message",
        ),
        _crd(
            "DAGRun",
            "One run of a DAG. It keeps the version of the DAG that it began with.",
            _schema(RunSpec, "What to run. It cannot be changed.") | _immutable("DAGRun"),
            _schema(RunStatus, "A summary of the run."),
            [
                _column("DAG", ".spec.dag"),
                _column("Phase", ".status.phase"),
                _column("Progress", ".status.progress"),
                _column("Duration", ".status.duration"),
            ],
            ".status.message",
        ),
        _crd(
            "DAGAction",
            "One change to a run, a backfill, or an update of an asset. It is applied once.",
            _schema(ActionSpec, "Exactly one action. It cannot be changed.") | _immutable("DAGAction"),
            _schema(ActionStatus, "What came of it."),
            [_column("Action", ".status.action"), _column("Phase", ".status.phase")],
            ".status.message",
        ),
        _crd(
            "Pool",
            "Slots that the tasks of a namespace share. A task's pool my_pool is the Pool named my-pool.",
            _schema(PoolSpec, "Its size."),
            _schema(PoolStatus, "Its use."),
            [
                _column("Slots", ".spec.slots", "integer"),
                _column("Used", ".status.used", "integer"),
                _column("Waiting", ".status.waiting", "integer"),
            ],
            ".spec.description",
        ),
    ]
