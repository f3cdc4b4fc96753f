"""Getting a code bundle into the bucket, by way of the controller."""

import hashlib

from kubedag_cli.cluster.writer import Writer
from kubedag_cli.errors import BadInput
from kubedag_controller.cluster.api import Kube
from kubedag_controller.server.bundle_api import MAX_BUNDLE


async def upload(kube: Kube, namespace: str, data: bytes) -> bool:
    """Whether it had to be sent. A DAG in that namespace can then name it by its SHA-256."""
    if len(data) > MAX_BUNDLE:
        raise BadInput(
            f"the code takes {len(data) / 2**20:.1f} MiB packed, and a bundle holds at most {MAX_BUNDLE >> 20} MiB: "
            "leave data files out, or put the code in the image"
        )
    writer, name = await Writer.of(kube, namespace), f"bundles/{hashlib.sha256(data).hexdigest()}"
    if (await writer.call("GET", name))["stored"]:
        return False
    await writer.call("PUT", name, data)
    return True
