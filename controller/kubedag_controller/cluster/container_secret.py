"""The Secret with what must not stand in a container's Pod. The Pod owns it, so it needs only to be created."""

import secrets

from kubedag.wire import OWN_SECRET
from kubedag_controller.cluster import labels
from kubedag_controller.cluster.api import Body


def name_secret(pod: Body) -> None:
    """At random, since the Secret of an earlier Pod of this name may still be on its way out."""
    name = pod["metadata"]["annotations"][labels.SECRET] = f"{pod['metadata']['name']}-{secrets.token_hex(4)}"
    for container in (*pod["spec"]["initContainers"], *pod["spec"]["containers"]):
        env = container.get("env", [])
        if own := [each for each in env if each.get("valueFrom", {}).get("secretKeyRef", {}).get("name") == OWN_SECRET]:
            # A variable can refer only to those before it.
            container["env"] = [*(_from(name, each) for each in own), *(each for each in env if each not in own)]


def _from(secret: str, variable: Body) -> Body:
    return variable | {"valueFrom": {"secretKeyRef": variable["valueFrom"]["secretKeyRef"] | {"name": secret}}}


def secret_manifest(pod: Body, data: dict[str, str]) -> Body:
    """`pod` is as the API server has it."""
    owner = {"apiVersion": "v1", "kind": "Pod", "name": pod["metadata"]["name"], "uid": pod["metadata"]["uid"]}
    metadata = {"name": pod["metadata"]["annotations"][labels.SECRET], "ownerReferences": [owner]}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "immutable": True, "stringData": data}
