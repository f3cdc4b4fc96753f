"""kubectl, bound to one namespace of the cluster under test."""

import json
import re
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).parents[2]

Manifest = dict[str, Any]
T = TypeVar("T")


class CommandFailed(AssertionError):
    """The message holds the command and all that it printed."""


def run(*command: str | Path, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
    """Runs a command in the repository's root."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=ROOT)
    if check and done.returncode:
        raise CommandFailed(f"{' '.join(map(str, command))} exited {done.returncode}\n{done.stdout}{done.stderr}")
    return done


def eventually(probe: Callable[[], T | None], timeout: float = 60) -> T:
    """Polls until `probe` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        time.sleep(0.2)
    return result


@dataclass(frozen=True)
class Kubectl:
    namespace: str

    def __call__(self, *arguments: str | Path, stdin: str = "") -> str:
        """Returns standard output, or raises CommandFailed."""
        return run("kubectl", "--namespace", self.namespace, *arguments, stdin=stdin).stdout

    def apply(self, manifest: Path | str | Manifest) -> None:
        """Applies a file, YAML text or one object."""
        if isinstance(manifest, Path):
            self("apply", "--filename", manifest)
        else:
            self("apply", "--filename", "-", stdin=manifest if isinstance(manifest, str) else json.dumps(manifest))

    def get(self, resource: str) -> Manifest:
        """One object, such as `dagrun/etl-1`."""
        return json.loads(self("get", resource, "--output", "json"))

    def list(self, kind: str, selector: str = "") -> list[Manifest]:
        return json.loads(self("get", kind, "--selector", selector, "--output", "json"))["items"]

    def wait(self, resource: str, condition: str, timeout: int = 120) -> Manifest:
        """Waits for the object to exist and have the condition, and returns it."""
        self("wait", resource, "--for=create", f"--timeout={timeout}s")
        self("wait", resource, f"--for=condition={condition}", f"--timeout={timeout}s")
        return self.get(resource)

    def can(self, user: str, *request: str) -> bool:
        """Asks `kubectl auth can-i`."""
        answer = run("kubectl", "--namespace", self.namespace, "auth", "can-i", "--as", user, *request, check=False)
        assert answer.stdout.startswith(("yes", "no")), answer.stderr
        return answer.returncode == 0

    def create_namespace(self) -> None:
        """Creates the namespace, under the restricted Pod Security Standard."""
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace, "labels": labels}})
        self("wait", "serviceaccount/default", "--for=create")

    def start_pod(self, name: str, image: str, *command: str) -> None:
        """Starts a command in a restricted Pod."""
        container = {
            "name": "probe",
            "image": image,
            "command": command,
            "securityContext": {
                "runAsNonRoot": True,
                "allowPrivilegeEscalation": False,
                "capabilities": {"drop": ["ALL"]},
                "seccompProfile": {"type": "RuntimeDefault"},
            },
        }
        spec = {"restartPolicy": "Never", "containers": [container]}
        self.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})

    def run_pod(self, image: str, *command: str) -> str:
        """Runs a command in such a Pod and returns its log. The command must succeed."""
        self.start_pod(name := f"probe-{uuid.uuid4().hex[:8]}", image, *command)
        try:
            phase = eventually(lambda: {self.get(f"pod/{name}")["status"]["phase"]} & {"Succeeded", "Failed"})
            log = self("logs", name)
            assert phase == {"Succeeded"}, log
            return log
        finally:
            self("delete", "pod", name, "--wait=false")

    def forward(self, resource: str, port: int) -> AbstractContextManager[str]:
        """Yields a loopback URL for a port of a Pod or Service. It lasts as long as that Pod does."""
        return self._listening("port-forward", resource, f":{port}")

    @contextmanager
    def proxy(self, service: str) -> Iterator[str]:
        """The same for SERVICE:PORT, through the API server. It outlasts a browser that drops a connection."""
        with self._listening("proxy", "--port=0") as url:
            yield f"{url}/api/v1/namespaces/{self.namespace}/services/{service}/proxy/"

    @contextmanager
    def _listening(self, *arguments: str) -> Iterator[str]:
        command = ["kubectl", "--namespace", self.namespace, *arguments, "--address=127.0.0.1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                address = re.search(r"127\.0\.0\.1:\d+", process.stdout.readline())
                assert address, f"kubectl {' '.join(arguments)} failed"
                yield f"http://{address[0]}"
            finally:
                process.terminate()
