"""`executor_config`, as Airflow's KubernetesExecutor reads it, turned into a task's Pod options."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, Final

from kubedag.containers import manifests
from kubedag.containers.manifests import Manifest, given
from kubedag.exceptions import Unsupported
from kubedag.pod_merging import merge_pods
from kubedag.wire import TASK_CONTAINER

_OLD_SPEC: Final = {
    "node_selectors": "nodeSelector",
    "node_selector": "nodeSelector",
    "affinity": "affinity",
    "tolerations": "tolerations",
    "volumes": "volumes",
    "service_account_name": "serviceAccountName",
    "security_context": "securityContext",
    "init_containers": "initContainers",
    "hostnetwork": "hostNetwork",
    "dnspolicy": "dnsPolicy",
    "schedulername": "schedulerName",
    "priority_class_name": "priorityClassName",
}
_OLD_CONTAINER: Final = {"image": "image", "image_pull_policy": "imagePullPolicy", "volume_mounts": "volumeMounts"}
_OLD_OTHERS: Final = {"labels", "annotations", "envs", "resources", "image_pull_secrets", "namespace"}


def pod_options(config: Mapping[str, Any], own: Mapping[str, Any], folder: str) -> dict[str, Any]:
    """`own` is the task's `pod=`, which wins."""
    rest = dict(config)
    file, override = rest.pop("pod_template_file", None), rest.pop("pod_override", None)
    old = rest.pop("KubernetesExecutor", None) or {}
    layers = [manifests.template(each) for each in (file and manifests.read_pod(file, folder), override) if each]
    pod: Manifest = reduce(merge_pods, [*layers, _from_old(rest | old)], {})
    spec = pod["spec"]
    container = next(each for each in spec["containers"] if each["name"] == TASK_CONTAINER)
    # Airflow replaces these with its worker's command, as the runner does here.
    for name in ("command", "args"):
        container.pop(name, None)
    options = given(image=container.pop("image", None), serviceAccountName=spec.pop("serviceAccountName", None))
    options |= given(resources=container.pop("resources", None))
    # As options, variables reach a local run too. There, though, $(NAME) would not be expanded.
    if not any("$" in each.get("value", "") for each in container.get("env", ())):
        options |= given(env=container.pop("env", None))
    if spec["containers"] == [{"name": TASK_CONTAINER}]:
        del spec["containers"]
    merged: dict[str, Any] = merge_pods(options | given(podTemplate=given(**pod)), dict(own))
    return merged


def _from_old(old: Mapping[str, Any]) -> Manifest:
    sizes = {name: value for name, value in old.items() if name in manifests.OLD_RESOURCES}
    if unknown := old.keys() - {*_OLD_SPEC, *_OLD_CONTAINER, *_OLD_OTHERS, *sizes}:
        raise Unsupported(f"give a pod_override in place of {', '.join(map(repr, sorted(unknown)))}")
    container = given(
        name=TASK_CONTAINER,
        env=manifests.variables(old.get("envs")),
        resources=manifests.resources(old.get("resources") or sizes),
        **{field: old[name] for name, field in _OLD_CONTAINER.items() if name in old},
    )
    spec = given(
        containers=[container],
        imagePullSecrets=manifests.pull_secrets(old.get("image_pull_secrets")),
        **{field: old[name] for name, field in _OLD_SPEC.items() if name in old},
    )
    return {"metadata": given(labels=old.get("labels"), annotations=old.get("annotations")), "spec": spec}
