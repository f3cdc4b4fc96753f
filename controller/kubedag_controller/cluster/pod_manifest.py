"""The Pod for an instance: safe defaults, the chart's, DAG's and task's options in that order, then what must hold."""

import json
import secrets
from functools import reduce
from typing import Any, Final

from kubedag.names import label_value, slug
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body
from kubedag_controller.cluster.config import Config
from kubedag_controller.engine.instance import Instance
from kubedag_controller.resources.base import API_VERSION
from kubedag_controller.resources.pod import EnvVar, PodOptions
from kubedag_controller.runs.run import Run

CONTAINER: Final = "task"

_TOKEN_FOLDER: Final = "/var/run/kubedag"
_DEFAULTS: Final[Body] = {
    "metadata": {
        "annotations": {
            "kubectl.kubernetes.io/default-container": CONTAINER,
            "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
            "karpenter.sh/do-not-disrupt": "true",
        }
    },
    "spec": {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [
            {
                "name": CONTAINER,
                "command": ["python", "-m", "kubedag_runner"],
                "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
            }
        ],
    },
}


def pod_name(run: Run, instance: Instance) -> str:
    parts = [slug(run.header.name, 26), slug(instance.node.id, 18), slug("-".join(map(str, instance.index)), 8)]
    return "-".join([*filter(None, parts), secrets.token_hex(4)])


def pod_manifest(name: str, run: Run, instance: Instance, config: Config) -> Body:
    task = instance.node.spec
    options = (config.task_defaults, config.queues.get(task.queue or ""), run.spec.defaults, task)
    layers = [layer for each in options if each for layer in (_layer(each), each.pod_template or {})]
    settings = {"spec": {"containers": [{"name": CONTAINER, "envFrom": config.env_from}]}}
    pod: Body = reduce(merge, [settings, *layers, _required(name, run, instance, config)], _DEFAULTS)
    return pod


def merge(base: Any, patch: Any, field: str = "") -> Any:
    """Maps merge by key, named things by name, and envFrom adds up. Anything else is replaced, and null removes."""
    if isinstance(base, dict) and isinstance(patch, dict):
        merged = base | {key: merge(base.get(key), value, key) for key, value in patch.items()}
        return {key: value for key, value in merged.items() if value is not None}
    if field == "envFrom" and isinstance(base, list) and isinstance(patch, list):
        return [*(item for item in base if item not in patch), *patch]
    key = "mountPath" if field == "volumeMounts" else "name"
    if _is_keyed(base, key) and _is_keyed(patch, key):
        named = {item[key]: item for item in base}
        for item in patch:
            # A variable has a value or a source, and a volume one kind, so those cannot be mixed.
            named[item[key]] = item if field in ("env", "volumes") else merge(named.get(item[key]), item)
        return list(named.values())
    return patch


def _is_keyed(items: Any, key: str) -> bool:
    return isinstance(items, list) and all(isinstance(item, dict) and isinstance(item.get(key), str) for item in items)


def _layer(options: PodOptions) -> Body:
    container: Body = {"name": CONTAINER, "env": [_variable(var) for var in options.env]}
    spec: Body = {"containers": [container], "imagePullSecrets": [each.dump() for each in options.image_pull_secrets]}
    if options.image:
        container["image"] = options.image
    if options.resources:
        container["resources"] = options.resources.dump()
    if options.service_account_name:
        spec |= {"serviceAccountName": options.service_account_name, "automountServiceAccountToken": True}
    return {"spec": spec}


def _variable(var: EnvVar) -> Body:
    # The kubelet would expand $(NAME) and halve $$.
    return var.dump() | ({"value": var.value.replace("$", "$$")} if var.value else {})


def _required(name: str, run: Run, instance: Instance, config: Config) -> Body:
    header = run.header
    values = {labels.DAG: header.dag, labels.RUN: header.name, labels.TASK: instance.node.id or "dag-callback"}
    if instance.node.spec.queue:
        values[labels.QUEUE] = instance.node.spec.queue
    token = {"audience": labels.RUNNER_AUDIENCE, "path": "token", "expirationSeconds": 3600}
    container = {
        "name": CONTAINER,
        "env": [
            {"name": "KUBEDAG_URL", "value": config.url},
            *([{"name": "KUBEDAG_AUTHORITY", "value": config.authority}] if config.tls_folder else []),
            {"name": "KUBEDAG_TOKEN_FILE", "value": f"{_TOKEN_FOLDER}/token"},
        ],
        "volumeMounts": [{"name": "kubedag-token", "mountPath": _TOKEN_FOLDER, "readOnly": True}],
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "namespace": header.namespace,
            "labels": {label: label_value(value) for label, value in values.items()} | {labels.RUN_UID: header.uid},
            "annotations": {labels.INSTANCE: json.dumps(instance.key, ensure_ascii=False)},
            "ownerReferences": [
                {
                    "apiVersion": API_VERSION,
                    "kind": "DAGRun",
                    "name": header.name,
                    "uid": header.uid,
                    "controller": True,
                }
            ],
        },
        "spec": {
            "restartPolicy": "Never",
            "containers": [container],
            "volumes": [{"name": "kubedag-token", "projected": {"sources": [{"serviceAccountToken": token}]}}],
        },
    }
