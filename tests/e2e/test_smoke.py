"""An installed release runs a DAG and records it in its bucket."""

from tests.e2e.release import Release

MANIFESTS = """
apiVersion: kubedag.io/v1alpha1
kind: DAG
metadata: {name: smoke}
spec:
  tasks: [{id: nothing, empty: true}]
---
apiVersion: kubedag.io/v1alpha1
kind: DAGRun
metadata: {name: smoke}
spec: {dag: smoke}
"""


def check_a_run(release: Release) -> None:
    release.dags.apply(MANIFESTS)
    run = release.dags.wait("dagrun/smoke", "Complete", timeout=60)
    with release.s3() as s3:
        keys = [entry["Key"] for entry in s3.list_objects_v2(Bucket=release.bucket)["Contents"]]
    assert [key for key in keys if run["metadata"]["uid"] in key]


def test_with_minio(release: Release) -> None:
    check_a_run(release)


def test_with_the_bundled_store(bundled_release: Release) -> None:
    check_a_run(bundled_release)
