"""`kubedag compile`: the resources in the user's files, as YAML."""

import sys
from pathlib import Path

from kubedag_cli.errors import BadInput
from kubedag_cli.source import kube_yaml
from kubedag_cli.source.gathering import gather
from kubedag_cli.source.options import Source
from kubedag_cli.target import Target
from kubedag_cli.terminal import note


def compile_manifests(path: Path, source: Source, dag_id: str | None, upload_to: Target | None) -> bool:
    """Whether every file compiled. One that does not holds back no other."""
    found = gather(path, source, dag_id)
    if not found.manifests:
        raise BadInput("\n".join(found.problems) or f"{path} holds no DAG{f' {dag_id!r}' if dag_id else ''}")
    if found.bundles and upload_to:
        from kubedag_cli.cluster.bundles import upload_all

        upload_all(upload_to, found.bundles.values())
    elif found.bundles:
        note("warning: some code travels in a bundle, which the cluster must have: add --upload, or use kubedag deploy")
    sys.stdout.buffer.write(kube_yaml.dump(found.manifests).encode())
    for problem in found.problems:
        note(f"error: {problem}")
    return not found.problems
