"""Getting code bundles into the bucket and out of it, by way of the controller."""

import asyncio
import hashlib
from collections.abc import Collection

from kubedag_cli.cluster.connection import connected
from kubedag_cli.cluster.gate import Gate
from kubedag_cli.target import Target
from kubedag_cli.terminal import note
from kubedag_controller.cluster.api import Kube
from kubedag_controller.server.user_api import MAX_READ


async def upload(kube: Kube, namespace: str, bundles: Collection[bytes]) -> None:
    """Sends those that are not there yet. A DAG in that namespace can then name one by its SHA-256."""
    writer = await Gate.for_writing(kube, namespace)
    for data in bundles:
        digest = hashlib.sha256(data).hexdigest()
        if not (await writer.call("GET", f"bundles/{digest}"))["stored"]:
            await writer.call("PUT", f"bundles/{digest}", data)
            note(f"uploaded the code bundle {digest[:12]} ({len(data) / 1024:,.0f} KiB)")


async def download(reader: Gate, digest: str) -> bytes:
    parts: list[bytes] = []
    while not parts or len(parts[-1]) == MAX_READ:
        parts.append((await reader.request("GET", f"bundles/{digest}/{len(parts)}"))[0])
    return b"".join(parts)


def upload_all(target: Target, bundles: Collection[bytes]) -> None:
    async def send() -> None:
        async with connected(target) as kube:
            await upload(kube, kube.namespace, bundles)

    asyncio.run(send())
