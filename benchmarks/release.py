"""The controller's and the store's Pods, as the kernel accounts for them. Each has its program as process 1."""

import json
import os
import re
from typing import Any

from benchmarks.commands import CLUSTER, output


def kubectl(*arguments: str) -> str:
    return output("kubectl", "--namespace", "kubedag", *arguments)


class Component:
    def __init__(self, name: str) -> None:
        pods = json.loads(kubectl("get", "pods", "-l", f"app.kubernetes.io/component={name}", "-o", "json"))["items"]
        self.pod: dict[str, Any] = next(pod for pod in pods if "deletionTimestamp" not in pod["metadata"])

    def mebibytes(self, *, peak: bool) -> float:
        (kibibytes,) = re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", self._read("status"))
        return int(kibibytes) / 1024

    def processor_seconds(self) -> float:
        user, system = self._read("stat").rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def traffic(self) -> tuple[int, int]:
        """The bytes that its Pod has received and sent, headers included."""
        counters = self._read("net/dev").partition("eth0:")[2].split()
        return int(counters[0]), int(counters[8])

    def crash(self) -> None:
        output(CLUSTER, "crash", self.pod["status"]["containerStatuses"][0]["containerID"].partition("//")[2])

    def _read(self, name: str) -> str:
        return kubectl("exec", self.pod["metadata"]["name"], "--", "cat", f"/proc/1/{name}")


def fresh_controller() -> Component:
    """One whose memory holds nothing of earlier rows, and that the kubelet will restart without a back-off."""
    kubectl("delete", "pods", "-l", "app.kubernetes.io/component=controller")
    kubectl("wait", "pods", "-l", "app.kubernetes.io/component=controller", "--for=condition=Ready", "--timeout=2m")
    return Component("controller")
