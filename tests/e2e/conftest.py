"""Installs this checkout on a real cluster: once against MinIO, and once with the bundled store.

Each session starts from a new installation and an empty bucket, and leaves them in place to be looked into.
Each xdist worker has installations of its own, so a test may disturb its controller or store freely.
A test that disturbs what they share, such as the API server, is marked `disruptive`. Those run alone afterwards,
on the first worker's installations.
"""

import fcntl
import os
import subprocess
import uuid
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

import pytest

from tests.e2e.kubectl import Kubectl
from tests.e2e.release import Release

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

NAME = f"kubedag-e2e-{os.environ.get('PYTEST_XDIST_WORKER', 'gw0')}".removesuffix("-gw0")
# Workers take the files in this order, and then the short ones, so that they finish together.
LONGEST_FIRST = (
    "cli",
    "faults",
    "leadership",
    "bundled_store",
    "pod_faults",
    "apply",
    "between_dags",
    "schedules",
    "projects",
    "containers",
    "settings",
)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    places = {Path(__file__).with_name(f"test_{name}.py"): place for place, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: (item.path.parent.name == "chart", places.get(item.path, len(places))))


@contextmanager
def one_worker_at_a_time() -> Iterator[None]:
    """For what they share: the CRDs."""
    with Path(__file__).open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@pytest.fixture(scope="session", autouse=True)
def cluster() -> str:
    """The script that drives the cluster, for faults such as `run(cluster, "kill", "apiserver")`."""
    # Only that script's `exec` sets this, along with KUBECONFIG, so no test can reach the user's own cluster.
    return os.environ.get("KUBEDAG_TEST_CLUSTER") or pytest.skip("needs a test cluster: run `make e2e`")


@pytest.fixture(scope="session")
def images() -> Path:
    """A values file that names both images, which scripts/test has built from the code as it is now."""
    return Path(os.environ["KUBEDAG_TEST_IMAGES"])


@pytest.fixture(scope="session")
def release(images: Path) -> Release:
    """The release that most tests use. Its store is MinIO, and it installs the CRDs."""
    release = Release(NAME, images)
    if release.is_of_this_session():
        return release
    release.reset()
    minio = Template(Path(__file__).with_name("minio.yaml").read_text())
    release.system("delete", "pod/minio", "--ignore-not-found", "--now")
    release.system.apply(minio.substitute(image=os.environ["KUBEDAG_TEST_MINIO"]))
    release.system.wait("pod/minio", "Ready")
    store = {
        "endpoint": f"http://minio.{release.system.namespace}.svc:9000",
        "createBucket": True,
        "credentials": {
            "secretName": "minio",
            "accessKeyIdKey": "MINIO_ROOT_USER",
            "secretAccessKeyKey": "MINIO_ROOT_PASSWORD",
        },
    }
    with one_worker_at_a_time():
        release.install({"seaweedfs": {"enabled": False}, "store": store, "startGrace": {"broken": "12s"}})
    return release


@pytest.fixture(scope="session")
def bundled_release(images: Path, release: Release) -> Release:
    """A second release, with the chart's own store and the first one's CRDs."""
    bundled = Release(f"{NAME}-bundled", images)
    if bundled.is_of_this_session():
        return bundled
    bundled.reset()
    # Its volume outlives an uninstall, along with the buckets of earlier sessions.
    bundled.install({"crds": {"install": False}, "store": {"bucket": f"kubedag-{uuid.uuid4().hex[:8]}"}})
    return bundled


@pytest.fixture(scope="session")
def kubectl(release: Release) -> Kubectl:
    """kubectl in the namespace where `release` runs DAGs."""
    return release.dags


@pytest.fixture(scope="session")
def kubedag(release: Release) -> Callable[..., subprocess.CompletedProcess[str]]:
    """The CLI, pointed at that namespace."""
    return release.kubedag


@pytest.fixture
def s3(release: Release) -> Iterator["S3Client"]:
    """A client for `release.bucket`."""
    with release.s3() as client:
        yield client


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Shows Pods, warnings and the controller's log beside a failure."""
    report = yield
    if report.failed and report.when == "call":
        for value in getattr(item, "funcargs", {}).values():
            if isinstance(value, Release):
                try:
                    state = value.describe()
                except AssertionError as error:  # the test may have left the API server down
                    state = str(error)
                report.sections.append((f"release {value.name}", state))
    return report
