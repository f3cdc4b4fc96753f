"""`kubedag deploy`: server-side apply of the DAGs and Pools in some files, and pruning of those that have left."""

import asyncio
import copy
import hashlib
from pathlib import Path
from typing import Final, NamedTuple

from kubedag.names import slug
from kubedag_cli.cluster.bundles import upload
from kubedag_cli.cluster.connection import connected, explained, is_not_installed
from kubedag_cli.cluster.gate import warn_if_unserved
from kubedag_cli.errors import BadInput
from kubedag_cli.source import kube_yaml
from kubedag_cli.source.gathering import Gathered
from kubedag_cli.source.layouts import absolute
from kubedag_cli.source.project import default_project, is_within
from kubedag_cli.target import Target
from kubedag_cli.terminal import note, one_line, print_json
from kubedag_controller.cluster.api import Body, Kube, Refused, path

MANAGER: Final = "kubedag-deploy"
PROJECT: Final = "kubedag.io/project"
"""An annotation with the project's name, and a label with a digest of it."""

_KUBECTL: Final = ("kubectl", "kubectl-create", "kubectl-client-side-apply")
_AT_ONCE: Final = 8


class _Project(NamedTuple):
    name: str
    chosen: bool
    """By the user, and not by default."""


class _Change(NamedTuple):
    kind: str
    namespace: str
    name: str
    result: str
    message: str | None = None


async def deploy(
    target: Target, found: Gathered, *, project: str | None, prune: bool, dry_run: bool, as_json: bool
) -> bool:
    """Whether all of it was deployed. A file that does not load holds back no other."""
    if not found.manifests:
        raise BadInput("\n".join(found.problems) or f"{found.path} holds no DAG or Pool")
    owner = _Project(project or default_project(found.path), chosen=bool(project))
    for problem in found.problems:
        note(f"error: {problem}")
    if found.others:
        note(f"warning: deploy applies only DAGs and Pools, and leaves out: {', '.join(sorted(found.others))}")
    async with connected(target) as kube:
        manifests = _placed(found.manifests, target, kube.namespace)
        if found.bundles and not dry_run:
            await upload(kube, kube.namespace, found.bundles.values())
        changes: list[_Change] = []
        # Pools first, since a DAG may start as soon as it is there.
        for kind in ("Pool", "DAG"):
            todo = [manifest for manifest in manifests if manifest["kind"] == kind]
            for start in range(0, len(todo), _AT_ONCE):
                batch = (_apply(kube, each, owner, dry_run) for each in todo[start : start + _AT_ONCE])
                for outcome in await asyncio.gather(*batch, return_exceptions=True):
                    if isinstance(outcome, BaseException):
                        raise outcome
                    changes.append(_announce(outcome, kube.namespace, dry_run, as_json))
        for namespace in sorted({change.namespace for change in changes if change.result != "failed"}):
            await warn_if_unserved(kube, namespace)
        whole = not found.problems and all(change.result != "failed" for change in changes)
        if prune and not whole:
            note("warning: nothing is pruned, since not everything could be deployed")
        elif prune:
            for dag in await _strays(kube, owner, changes):
                change = await _spared(kube, dag, found.barren) or await _prune(kube, dag, dry_run)
                changes.append(_announce(change, kube.namespace, dry_run, as_json))
    if as_json:
        resources = [change._asdict() for change in changes]
        print_json({"project": owner.name, "dry_run": dry_run, "resources": resources, "problems": found.problems})
    return whole


def _placed(manifests: list[Body], target: Target, default: str) -> list[Body]:
    """Copies, each with its namespace, and without what only the server writes."""
    placed: dict[tuple[str, str, str], Body] = {}
    for manifest in map(copy.deepcopy, manifests):
        given, title = manifest["metadata"], f"{manifest['kind']} {manifest['metadata']['name']!r}"
        namespace = given.get("namespace") or default
        if target.namespace and namespace != target.namespace:
            raise BadInput(f"the {title} names the namespace {namespace}, and -n names {target.namespace}")
        metadata = {key: given.get(key) or {} for key in ("name", "labels", "annotations")} | {"namespace": namespace}
        manifest.pop("status", None)
        if (key := (manifest["kind"], namespace, given["name"])) in placed:
            raise BadInput(f"the {title} is defined twice for namespace {namespace}")
        placed[key] = manifest | {"metadata": metadata}
    return list(placed.values())


async def _apply(kube: Kube, manifest: Body, project: _Project, dry_run: bool) -> _Change:
    kind, metadata = manifest["kind"], manifest["metadata"]
    url = path(f"{kind.lower()}s", metadata["namespace"], metadata["name"])
    change = _Change(kind, metadata["namespace"], metadata["name"], "created")
    try:
        before = await kube.find(url)
        if kind == "DAG":
            change = change._replace(message=_prepare_dag(manifest, before, project))
        if before and not dry_run:
            await _take_over(kube, url, before)
        after = await kube.apply(url, kube_yaml.dump([manifest]), manager=MANAGER, dry_run=dry_run)
    except Refused as error:
        if error.status == 401 or is_not_installed(error):
            raise
        return change._replace(result="failed", message=str(explained(error)))
    if before is None:
        return change
    same = _essence(before) == _essence(after) and not _kubectl_entries(before)
    return change._replace(result="unchanged" if same else "configured")


def _prepare_dag(manifest: Body, before: Body | None, project: _Project) -> str | None:
    """Marks the DAG as the project's, and keeps it from unpausing. Gives what the user should know."""
    remarks = []
    if not manifest["spec"].get("paused"):
        manifest["spec"].pop("paused", None)
        if before and before.get("status", {}).get("paused"):
            remarks.append("it stays paused")
    name, earlier = project.name, before["metadata"].get("annotations", {}).get(PROJECT) if before else None
    # Deploying one file again does not take its DAG away from the folder's project.
    if earlier and not project.chosen and is_within(name, earlier):
        name = earlier
    elif earlier and earlier != name and not is_within(earlier, name):
        remarks.append(f"it belonged to the project {earlier}")
    manifest["metadata"]["annotations"][PROJECT] = name
    manifest["metadata"]["labels"][PROJECT] = _label(name)
    return "; ".join(remarks) or None


def _label(project: str) -> str:
    digest = hashlib.sha256(project.encode(errors="replace")).hexdigest()[:16]
    return f"{slug(project[-40:], 40)}-{digest}".lstrip("-")


def _kubectl_entries(body: Body) -> list[Body]:
    entries = body["metadata"].get("managedFields", ())
    return [entry for entry in entries if entry["manager"] in _KUBECTL and "subresource" not in entry]


async def _take_over(kube: Kube, url: str, body: Body) -> None:
    """Own what kubectl applied. Otherwise a task that has left the file would stay in the DAG, as kubectl's."""
    if not (theirs := _kubectl_entries(body)):
        return
    entries = body["metadata"]["managedFields"]
    merged = [*theirs, *(entry for entry in entries if entry["manager"] == MANAGER)]
    ours = theirs[0] | {"manager": MANAGER, "operation": "Apply", "fieldsV1": _union([e["fieldsV1"] for e in merged])}
    kept = [entry for entry in entries if entry not in merged]
    await kube.patch(url, [{"op": "replace", "path": "/metadata/managedFields", "value": [*kept, ours]}])


def _union(trees: list[Body]) -> Body:
    keys = dict.fromkeys(key for tree in trees for key in tree)
    return {key: _union([tree[key] for tree in trees if key in tree]) for key in keys}


def _essence(body: Body) -> list[object]:
    return [body["spec"], body["metadata"].get("labels"), body["metadata"].get("annotations")]


async def _strays(kube: Kube, project: _Project, applied: list[_Change]) -> list[Body]:
    wanted = {(change.namespace, change.name) for change in applied if change.kind == "DAG"}
    selector = f"{PROJECT}={_label(project.name)}"
    return [
        dag
        for namespace in sorted({change.namespace for change in applied})
        for dag in await kube.items(path("dags", namespace), selector=selector, metadata_only=True)
        if (namespace, dag["metadata"]["name"]) not in wanted
    ]


async def _spared(kube: Kube, dag: Body, barren: list[Path]) -> _Change | None:
    """A file that is still there and gives no DAG at all is more likely broken than meant to delete them."""
    namespace, name = dag["metadata"]["namespace"], dag["metadata"]["name"]
    whole = await kube.find(path("dags", namespace, name)) if barren else None
    origin = whole and whole["spec"].get("code", {}).get("file")
    for file in (each for each in barren if origin and absolute(each).as_posix().endswith(f"/{origin}")):
        return _Change("DAG", namespace, name, "kept", f"{file} loads but defines no DAG; delete the file, or the DAG")
    return None


async def _prune(kube: Kube, dag: Body, dry_run: bool) -> _Change:
    namespace, name, uid = (dag["metadata"][key] for key in ("namespace", "name", "uid"))
    try:
        if not dry_run:
            await kube.fetch("DELETE", path("dags", namespace, name), {"preconditions": {"uid": uid}})
    except Refused as error:
        if error.status != 404:
            raise
    return _Change("DAG", namespace, name, "pruned")


def _announce(change: _Change, namespace: str, dry_run: bool, as_json: bool) -> _Change:
    title = f"{change.kind.lower()}/{change.name}" + f" in {change.namespace}" * (change.namespace != namespace)
    if change.result == "failed":
        note(f"error: {title}: {change.message}")
    elif not as_json:
        remark = f": {one_line(change.message)}" if change.message else ""
        print(f"{title} {change.result}{' (dry run)' * dry_run}{remark}", flush=True)
    return change
