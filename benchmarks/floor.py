"""The least that one Pod per task can cost: plain Pods that start Python, connect back and exit."""

import asyncio
import time
import uuid

from kubedag_controller.cluster.api import Kube, path

AT_ONCE = 16
PODS = path("pods", "default")


async def measure(kube: Kube, stages: list[int]) -> float:
    """Seconds until the last Pod has called in. Each stage starts when the one before has."""
    (node,) = (await kube.call("GET", "/api/v1/nodes"))["items"]
    address = next(each["address"] for each in node["status"]["addresses"] if each["type"] == "InternalIP")
    calls = asyncio.Semaphore(0)

    def on_call(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.close()
        calls.release()

    async with await asyncio.start_server(on_call, address) as server:
        program = f"import socket; socket.create_connection({server.sockets[0].getsockname()!r})"
        container = {"name": "floor", "image": "python:3.11-slim", "command": ["python", "-c", program]}
        label = uuid.uuid4().hex
        pod = {
            "metadata": {"generateName": "floor-", "labels": {"floor": label}},
            "spec": {"restartPolicy": "Never", "containers": [container]},
        }
        places = asyncio.Semaphore(AT_ONCE)

        async def one() -> None:
            async with places, asyncio.timeout(120):
                await kube.fetch("POST", PODS, pod)
                await calls.acquire()

        began = time.monotonic()
        for width in stages:
            await asyncio.gather(*(one() for _ in range(width)))
        seconds = time.monotonic() - began
    await kube.fetch("DELETE", PODS, query={"labelSelector": f"floor={label}"})
    return seconds
