"""The Pod for an instance: safe defaults, the chart's, DAG's and task's options in that order, then what must hold."""

import json
from functools import reduce
from typing import Any, Final

from kubedag.names import label_value, slug
from kubedag.pod_merging import merge_pods
from kubedag.wire import RUNNER_OPTIONS, TASK_CONTAINER
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body
from kubedag_controller.cluster.config import Config
from kubedag_controller.engine.instance import Instance
from kubedag_controller.engine.retries import more_memory
from kubedag_controller.resources.base import API_VERSION, size_in_bytes
from kubedag_controller.resources.pod import EnvVar, PodOptions
from kubedag_controller.runs.run import Run

CONTAINER: Final = TASK_CONTAINER
TOKEN_VOLUME: Final = "kubedag-token"

_TOKEN_FOLDER: Final = "/var/run/kubedag"
POD_DEFAULTS: Final[Body] = {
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
        "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
    },
}
HARDENED: Final[Body] = {"securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}}


def pod_name(run: Run, instance: Instance, suffix: str) -> str:
    parts = [slug(run.header.name, 26), slug(instance.node.id, 18), slug("-".join(map(str, instance.index)), 8)]
    return "-".join([*filter(None, parts), suffix])


def pod_manifest(name: str, run: Run, instance: Instance, config: Config) -> Body:
    task = instance.node.spec
    own: PodOptions = task
    if task.container:
        own = PodOptions.model_validate({key: value for key, value in task.dump().items() if key in RUNNER_OPTIONS})
    container = {"name": CONTAINER, "command": ["python", "-m", "kubedag_runner"], **HARDENED}
    runner = {"securityContext": {"runAsNonRoot": True}, "containers": [container | {"envFrom": config.env_from}]}
    layers = [{"spec": runner}, *layers_of(*shared_options(run, instance, config), own)]
    pod: Body = reduce(merge_pods, [*layers, _contact(config), identity(name, run, instance)], POD_DEFAULTS)
    if (grace := pod["spec"].get("terminationGracePeriodSeconds")) is not None:
        pod = merge_pods(pod, _layer(PodOptions(env=[EnvVar(name="KUBEDAG_GRACE_PERIOD", value=str(grace))])))
    return pod if task.container else with_memory(pod, instance)


def with_memory(pod: Body, instance: Instance) -> Body:
    """With the memory that this try has by `retryMemory`."""
    if instance.node.spec.retry_memory is None:
        return pod
    given = next(each for each in pod["spec"]["containers"] if each["name"] == CONTAINER).get("resources", {})
    sizes = {kind: given[kind]["memory"] for kind in ("requests", "limits") if "memory" in given.get(kind, ())}
    resources = {kind: {"memory": more_memory(instance, size)} for kind, size in sizes.items()}
    grown: Body = merge_pods(pod, {"spec": {"containers": [{"name": CONTAINER, "resources": resources}]}})
    return grown


def shared_options(run: Run, instance: Instance, config: Config) -> list[PodOptions | None]:
    return [config.task_defaults, config.queues.get(instance.node.spec.queue or ""), run.spec.defaults]


def layers_of(*options: PodOptions | None) -> list[Body]:
    layers: list[Body] = []
    requests: Body = {}
    for layer in (layer for each in options if each for layer in (_layer(each), each.pod_template or {})):
        # Kubernetes refuses a request above the limit, so a lower limit takes an inherited request down with it.
        lowered = {
            name: limit for name, limit in _asked(layer, "limits").items() if _is_less(limit, requests.get(name))
        }
        if lowered:
            layers.append({"spec": {"containers": [{"name": CONTAINER, "resources": {"requests": lowered}}]}})
        layers.append(layer)
        requests |= lowered | _asked(layer, "requests")
    return layers


def _asked(layer: Body, kind: str) -> Body:
    """The requests or limits of the task's container. A template may have any shape."""
    match layer:
        case {"spec": {"containers": list(containers)}}:
            for container in containers:
                match container:
                    case {"name": name, "resources": dict(given)} if name == CONTAINER:
                        return found if isinstance(found := given.get(kind), dict) else {}
    return {}


def _is_less(first: Any, second: Any) -> bool:
    low, high = size_in_bytes(first), size_in_bytes(second)
    return low is not None and high is not None and low < high


def _layer(options: PodOptions) -> Body:
    container: Body = {"name": CONTAINER, "env": [var.manifest() for var in options.env]}
    spec: Body = {"containers": [container], "imagePullSecrets": [each.dump() for each in options.image_pull_secrets]}
    if options.image:
        container["image"] = options.image
    if options.resources:
        container["resources"] = options.resources.dump()
    if options.service_account_name:
        spec |= {"serviceAccountName": options.service_account_name, "automountServiceAccountToken": True}
    return {"spec": spec}


def _contact(config: Config) -> Body:
    """How a runner reaches the controller and the bucket."""
    token = {"audience": labels.RUNNER_AUDIENCE, "path": "token", "expirationSeconds": 3600}
    authorities = {"KUBEDAG_AUTHORITY": config.authority, "KUBEDAG_STORE_AUTHORITY": config.store.authority}
    container = {
        "name": CONTAINER,
        "env": [
            {"name": "KUBEDAG_URL", "value": config.url},
            *({"name": name, "value": pem} for name, pem in authorities.items() if pem),
            {"name": "KUBEDAG_TOKEN_FILE", "value": f"{_TOKEN_FOLDER}/token"},
        ],
        "volumeMounts": [{"name": TOKEN_VOLUME, "mountPath": _TOKEN_FOLDER, "readOnly": True}],
    }
    volume = {"name": TOKEN_VOLUME, "projected": {"sources": [{"serviceAccountToken": token}]}}
    return {"spec": {"containers": [container], "volumes": [volume]}}


def identity(name: str, run: Run, instance: Instance) -> Body:
    """The last layer of any task's Pod."""
    header = run.header
    values = {labels.DAG: header.dag, labels.RUN: header.name, labels.TASK: instance.node.id or "dag-callback"}
    if instance.node.spec.queue:
        values[labels.QUEUE] = instance.node.spec.queue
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
        "spec": {"restartPolicy": "Never"},
    }
