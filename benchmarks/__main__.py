"""Times the workloads and the floor in turns, in one sitting, and prints medians and ratios. See `make bench`."""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
from pathlib import Path

from benchmarks import floor
from kubedag_controller.cluster.api import Kube

WORKLOADS = Path(__file__).with_name("workloads.py")
# Each row: the DAG, whether it reuses Pods, and the stages of the floor that it is held against.
ROWS = [
    ("chain_10", False, [1] * 10),
    ("fan_50", False, [1, 50, 1]),
    ("chain_10", True, None),
    ("fan_500", True, None),
    ("fan_10000", True, None),
]


def run(dag: str, reuse: bool) -> float:
    command = ["kubedag", "run", str(WORKLOADS), "--dag", dag, "--cluster", "--json", *["--reuse-pods"] * reuse]
    return float(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["seconds"])


async def settle(kube: Kube) -> None:
    """The removal of one measurement's Pods must not slow the next."""
    while (await kube.call("GET", floor.PODS))["items"]:
        await asyncio.sleep(0.5)
    await asyncio.sleep(2)


async def main(rounds: int) -> None:
    kube = await Kube.from_kubeconfig(None)
    print("| Work | Pods | Seconds | Floor | Ratio |\n|---|---|---|---|---|")
    try:
        for dag, reuse, stages in ROWS:
            ours, floors = [], []
            for _ in range(1 if dag == "fan_10000" else rounds):
                await settle(kube)
                ours.append(run(dag, reuse))
                if stages:
                    await settle(kube)
                    floors.append(await floor.measure(kube, stages))
            seconds, least = statistics.median(ours), statistics.median(floors or [0])
            against = f"{least:.1f} | {seconds / least:.2f}" if floors else " | "
            print(f"| {dag} | {'reused' if reuse else 'one each'} | {seconds:.1f} | {against} |", flush=True)
    finally:
        await kube.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    if "KUBEDAG_TEST_CLUSTER" not in os.environ:
        parser.error("this runs only on the test cluster: use `make bench`")
    asyncio.run(main(parser.parse_args().rounds))
