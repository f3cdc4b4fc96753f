"""The ways to hurt a release. Each says what it did, or gives None if its victim is not there just now."""

from tests.e2e.dags import container_of
from tests.e2e.kubectl import eventually, run

TASK_PODS = "kubedag.io/run"


class Kills:
    def __init__(self, cluster, release, store, rng):
        """`store` selects the store's Pod."""
        self._cluster = cluster
        self._release = release
        self._store = store
        self._rng = rng

    def controller(self):
        return self._crash("app.kubernetes.io/component=controller")

    def store(self):
        return self._crash(self._store)

    def apiserver(self):
        try:
            run(self._cluster, "stop", "apiserver")
            eventually(lambda: not _api_answers())
        finally:
            run(self._cluster, "start", "apiserver")
        eventually(_api_answers, 120)
        return "killed"

    def pods(self):
        kubectl = self._release.dags
        active = [pod for pod in _staying(kubectl, TASK_PODS) if pod["status"]["phase"] in ("Pending", "Running")]
        if not active:
            return None
        names = [pod["metadata"]["name"] for pod in self._rng.sample(active, -(-len(active) // 2))]
        force = self._rng.choice([[], ["--force", "--grace-period=0"]])
        kubectl("delete", "pod", *names, "--wait=false", "--ignore-not-found", *force)
        return f"deleted {len(names)}{' by force' * bool(force)}"

    def _crash(self, selector):
        for pod in _staying(self._release.system, selector):
            for container in pod["status"].get("containerStatuses", ()):
                if "running" not in container["state"]:
                    continue
                # The kubelet restarts a container at once only the first time, so later its Pod is replaced.
                if container["restartCount"] and "ownerReferences" in pod["metadata"]:
                    self._release.system("delete", "pod", pod["metadata"]["name"], "--wait=false", "--now")
                    return "replaced"
                if run(self._cluster, "crash", container_of(pod), check=False).returncode == 0:
                    return "killed"
        return None


def _api_answers():
    return run("kubectl", "get", "--raw", "/readyz", check=False).returncode == 0


def _staying(kubectl, selector):
    return [pod for pod in kubectl.list("pods", selector) if "deletionTimestamp" not in pod["metadata"]]
