"""The Pod for a task's own container. It has no runner in it, and gets no token or Connections."""

import hashlib
import json
from functools import reduce
from typing import Final

from kubedag.pod_merging import merge_pods
from kubedag.wire import XCOM_FILE, Launch, PodOrder
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body
from kubedag_controller.cluster.config import Config
from kubedag_controller.cluster.container_secret import name_secret
from kubedag_controller.cluster.pod_manifest import (
    CONTAINER,
    HARDENED,
    POD_DEFAULTS,
    identity,
    layers_of,
    pod_name,
    shared_options,
    with_memory,
)
from kubedag_controller.engine.instance import Instance
from kubedag_controller.resources.dag import Task
from kubedag_controller.resources.pod import EnvVar, PodOptions
from kubedag_controller.resources.problems import parse
from kubedag_controller.runs.run import Run

COLLECTOR: Final = "kubedag-xcom"
MAX_VALUE: Final = 7 * 2**20
"""In base64 this stays under the 10 MiB at which a kubelet rotates a log."""

# The kubelet stops a sidecar once the task's container has ended. This one then prints the file's size and content.
_COLLECT: Final = f"""
report() {{
  if [ ! -e {XCOM_FILE} ]; then echo 0
  elif size=`wc -c <{XCOM_FILE}`; then echo $size; [ $size -gt {MAX_VALUE} ] || base64 -w0 {XCOM_FILE}
  fi
  exit 0
}}
trap report TERM
while true; do sleep 86400 & wait; done
"""
_XCOM_MOUNT: Final = {"name": COLLECTOR, "mountPath": XCOM_FILE.rpartition("/")[0]}


def container_name(run: Run, instance: Instance) -> str:
    """Every leader gives this attempt the same name, so Kubernetes refuses a second Pod for it."""
    attempt = json.dumps([run.header.uid, instance.key, len(instance.attempts)])
    return pod_name(run, instance, hashlib.sha256(attempt.encode()).hexdigest()[:8])


def order_from_spec(task: Task) -> PodOrder:
    """For a container that has nothing to render."""
    assert task.container
    fields = task.container.model_dump(exclude={"xcom", "skip_on"}, exclude_defaults=True)
    env = [EnvVar(name=name, value=value).manifest() for name, value in task.args.items()]
    pod = {"spec": {"containers": [{"name": CONTAINER, **fields, "env": env}]}}
    return {"pod": pod, "secret": {}, "hidden": [], "options": {}}


def container_manifest(
    name: str, run: Run, instance: Instance, config: Config, *, launch: Launch, order: PodOrder
) -> Body:
    task = instance.node.spec
    # A compiled task's options are its runner's, as executor_config is the worker's in Airflow.
    own = task if task.container else parse(PodOptions, order["options"])
    pod: Body = reduce(merge_pods, layers_of(*shared_options(run, instance, config), own), POD_DEFAULTS)
    pod = with_memory(reduce(merge_pods, [_ordered(order["pod"]), identity(name, run, instance)], pod), instance)
    pod["metadata"]["annotations"][labels.CONTAINER] = "true"
    spec = pod["spec"]
    main = _task_container(spec)
    # Only as init containers do sidecars stop with the task, and start before it.
    others = [each | {"restartPolicy": "Always"} for each in spec["containers"] if each is not main]
    others = [*spec.get("initContainers", ()), *others]
    if launch.get("value") == "file":
        spec["volumes"] = [*spec.get("volumes", ()), {"name": COLLECTOR, "emptyDir": {}}]
        main = merge_pods(main, {"volumeMounts": [_XCOM_MOUNT]})
        others.append(_collector(config, main))
    if launch.get("as_root") or any(map(_asks_for_root, (spec, main, *others))):
        security: Body = {"securityContext": {}}
    else:
        security = HARDENED
        spec["securityContext"] = {"runAsNonRoot": True, **spec.get("securityContext", {})}
    spec["containers"] = [merge_pods(security, main)]
    spec["initContainers"] = [merge_pods(security, each) for each in others]
    if order["secret"]:
        name_secret(pod)
    return pod


def who_runs(pod: Body) -> str:
    """Equal for Pods that would run as the same users."""
    spec = pod["spec"]
    parts = (spec, *spec.get("initContainers", ()), *spec["containers"])
    return json.dumps([(each.get("image"), each.get("securityContext", {}).get("runAsUser")) for each in parts])


def _ordered(pod: Body) -> Body:
    """An order as a layer that means what it would in a Pod of its own."""
    spec = pod["spec"]
    resources = _task_container(spec).get("resources", {})
    implied: Body = {"containers": [{"name": CONTAINER, "resources": {"requests": resources.get("limits", {})}}]}
    if "serviceAccountName" in spec:
        implied["automountServiceAccountToken"] = True
    metadata = {field: value for field, value in pod.get("metadata", {}).items() if field in ("labels", "annotations")}
    return {"metadata": metadata, "spec": merge_pods(implied, spec)}


def _task_container(spec: Body) -> Body:
    container: Body = {each["name"]: each for each in spec["containers"]}[CONTAINER]
    return container


def _asks_for_root(part: Body) -> bool:
    security = part.get("securityContext", {})
    rights = security.get("privileged") or security.get("capabilities", {}).get("add")
    return bool(rights) or security.get("runAsUser") == 0 or security.get("runAsNonRoot") is False


def _collector(config: Config, main: Body) -> Body:
    user = {field: value for field, value in main.get("securityContext", {}).items() if field.startswith("runAs")}
    return {
        "name": COLLECTOR,
        "image": config.task_defaults.image,
        "command": ["sh", "-c", _COLLECT],
        "restartPolicy": "Always",
        "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}, "limits": {"cpu": "250m", "memory": "32Mi"}},
        "securityContext": user,
        "volumeMounts": [_XCOM_MOUNT],
    }
