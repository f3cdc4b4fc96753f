"""What the images hold and what the chart's roles allow, as a real cluster sees them."""

import pytest

from tests.e2e.kubectl import CommandFailed, Kubectl, eventually, run
from tests.e2e.release import Release

READ_RESULTS = ("create", "serviceaccounts/kubedag-reader", "--subresource=token")

CHECK_RUNNER_IMAGE = """
import argparse, importlib.util, os, pathlib, shutil, tempfile
assert os.getuid() != 0
assert shutil.which("bash")
for folder in pathlib.Path.home(), "/tmp":
    tempfile.TemporaryFile(dir=folder)
for name in "argparse", "jinja2", "kubedag", "kubedag_runner", "kubernetes", "pandas", "pyarrow":
    assert os.path.exists(importlib.util.find_spec(name).cached), f"{name} has no bytecode"
# The tests' image has boto3 for the amazon provider.
print([name for name in ("kopf",) if importlib.util.find_spec(name)])
"""


def test_the_runner_image_is_restricted_compiled_and_light(release: Release) -> None:
    assert release.dags.run_pod(release.runner_image, "python", "-c", CHECK_RUNNER_IMAGE) == "[]\n"


def test_the_controller_has_rights_only_where_dags_live(release: Release) -> None:
    controller = f"system:serviceaccount:{release.name}:{release.name}"
    assert release.dags.can(controller, "create", "pods")
    assert not release.dags.can(controller, "get", "secrets")
    assert not release.system.can(controller, "create", "pods")
    assert not Kubectl("kube-system").can(controller, "list", "dags")


@pytest.mark.parametrize(
    ("role", "reads_results", "writes"),
    [
        ("view", False, False),
        ("{release}-viewer", True, False),
        ("{release}-editor", True, True),
        ("edit", True, True),
    ],
)
def test_user_roles(release: Release, kubectl: Kubectl, role: str, reads_results: bool, writes: bool) -> None:
    role = role.format(release=release.name)
    user = f"holder-of-{role}"
    kubectl.apply(
        kubectl("create", "rolebinding", user, "--clusterrole", role, "--user", user, "--dry-run=client", "-oyaml")
    )
    eventually(lambda: kubectl.can(user, "list", "dagruns"))
    assert kubectl.can(user, *READ_RESULTS) == reads_results
    assert kubectl.can(user, "create", "dags") == writes
    assert kubectl.can(user, "create", "serviceaccounts/default", "--subresource=token") == (role == "edit")


def test_any_user_can_reach_the_controller_but_no_other_service(release: Release) -> None:
    def get(service: str, check: bool) -> int:
        path = f"/api/v1/namespaces/{release.name}/services/{service}/proxy/healthz"
        return run("kubectl", "--as", "someone", "get", "--raw", path, check=check).returncode

    eventually(lambda: get(f"{release.name}:http", check=False) == 0)
    with pytest.raises(CommandFailed, match="Forbidden"):
        get("minio:9000", check=True)
