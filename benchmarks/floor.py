"""The least that one Pod per task can cost: plain Pods that start Python, connect back and exit."""

import asyncio
import time

from benchmarks.cluster import MARK, PODS, Cluster

AT_ONCE = 16


async def measure(cluster: Cluster, stages: list[int]) -> float:
    """Seconds until the last Pod has called in. Each stage starts when the one before has."""
    await cluster.settle()
    calls = asyncio.Semaphore(0)

    def on_call(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.close()
        calls.release()

    async with await asyncio.start_server(on_call, await cluster.address()) as server:
        program = f"import socket; socket.create_connection({server.sockets[0].getsockname()!r})"
        container = {"name": "floor", "image": "python:3.11-slim", "command": ["python", "-c", program]}
        pod = {
            "metadata": {"generateName": "floor-", "labels": {MARK: ""}},
            "spec": {"restartPolicy": "Never", "containers": [container]},
        }
        places = asyncio.Semaphore(AT_ONCE)

        async def one() -> None:
            async with places, asyncio.timeout(120):
                await cluster.kube.fetch("POST", PODS, pod)
                await calls.acquire()

        began = time.monotonic()
        for width in stages:
            await asyncio.gather(*(one() for _ in range(width)))
        seconds = time.monotonic() - began
    await cluster.remove(PODS)
    return seconds
