"""What OpenLineage costs a local run, beside a healthy endpoint and a hanging one: python -m benchmarks.lineage"""

import asyncio
import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from aiohttp import web

from kubedag_controller.server.app import serving

WIDTHS = (1, 500)
REPEATS = 5


async def answer(request: web.Request) -> web.Response:
    await request.read()
    if request.match_info["kind"] == "hanging":
        await asyncio.Event().wait()
    return web.Response()


async def measure(file: Path, url: str) -> tuple[float, float]:
    """Seconds until the command has exited, and of CPU."""
    env = os.environ | {"KUBEDAG_HOME": str(file.parent / "home"), "OPENLINEAGE_URL": url}
    quiet = asyncio.subprocess.DEVNULL
    began, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = Path(sys.executable).with_name("kubedag")
    process = await asyncio.create_subprocess_exec(command, "run", file, env=env, stdout=quiet, stderr=quiet)
    if await process.wait():
        sys.exit("the run failed")
    return time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


async def main(folder: Path) -> None:
    async with serving([web.post("/{kind}/api/v1/lineage", answer)], host="127.0.0.1", port=0) as port:
        urls = {"none": ""} | {kind: f"http://127.0.0.1:{port}/{kind}" for kind in ("healthy", "hanging")}
        for width in WIDTHS:
            task = {"id": "a", "python": "def a(x): return x", "reusePods": True, "expand": {"x": list(range(width))}}
            dag = {"apiVersion": "kubedag.io/v1alpha1", "kind": "DAG", "metadata": {"name": "map"}}
            (file := folder / "map.yaml").write_text(json.dumps(dag | {"spec": {"tasks": [task]}}))
            rounds = [{kind: await measure(file, url) for kind, url in urls.items()} for _ in range(REPEATS)]
            for kind in urls:
                wall, cpu = map(median, zip(*(each[kind] for each in rounds), strict=True))
                print(f"{width:4} wide, {kind:8} {wall:5.2f} s, {cpu:5.2f} s of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
